// Eigen, for small dense matrices. It is slow to compile, so only sources of this folder include
// it.
#pragma once

// Its blocks would otherwise follow the processor's caches, and sums would round differently.
#define EIGEN_NO_CPUID
#define EIGEN_MPL2_ONLY
#include <Eigen/Cholesky>
#include <Eigen/QR>

namespace condep::inline numerics {

template <class Values>
auto as_matrix(Values& values, std::size_t n_rows, std::size_t n_columns) {
  return Eigen::MatrixXd::Map(values.data(), static_cast<Eigen::Index>(n_rows),
                              static_cast<Eigen::Index>(n_columns));
}

template <class Values>
auto as_vector(Values& values, std::size_t size) {
  return Eigen::VectorXd::Map(values.data(), static_cast<Eigen::Index>(size));
}

}  // namespace condep::inline numerics
