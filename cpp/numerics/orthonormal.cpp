#include "numerics/orthonormal.hpp"

#include "numerics/eigen.hpp"

namespace condep::inline numerics {

std::vector<double> orthonormalise(std::span<double> columns, std::size_t n_rows) {
  std::vector<double> norms(columns.size() / n_rows);
  auto matrix = as_matrix(columns, n_rows, norms.size());
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(matrix);
  const auto diagonal = qr.matrixQR().diagonal();
  matrix.setZero();
  matrix.diagonal() = diagonal.cwiseSign();
  matrix.applyOnTheLeft(qr.householderQ());
  as_vector(norms, norms.size()) = diagonal.cwiseAbs();
  return norms;
}

}  // namespace condep::inline numerics
