#include "interaction/asymptotics.hpp"

#include "independence/envelope.hpp"
#include "numerics/special.hpp"

namespace condep::interaction {

Sparseness& Sparseness::operator+=(const Sparseness& other) {
  df += other.df;
  excess += other.excess;
  sparse_df += other.sparse_df;
  inverse_square += other.inverse_square;
  return *this;
}

Sparseness sparseness(const FittedCube& cube) {
  const auto& fitted = cube.fitted;
  LeastSquares squares;
  squares.factorise(cube.shape, fitted.data());
  std::vector<double> leverage = squares.leverages(), eta(fitted.size());

  // Cordeiro's correction for Poisson counts, less the cubes of the hat matrix off its diagonal.
  Sparseness sums{cube.df};
  squares.solve(leverage.data(), eta.data());
  for (std::size_t cell = 0; cell < fitted.size(); ++cell) {
    const double mean = fitted[cell], h = leverage[cell], share = 1 - h;
    if (mean == 0 || share < 1e-9) continue;
    const double unexplained = h - mean * eta[cell];
    sums.excess +=
        (share * h / 2 + share * share * share / 6 + unexplained * unexplained / 4) / mean;
    sums.sparse_df += share / (1 + mean * mean / (kSparseCount * kSparseCount));
    sums.inverse_square += share / (mean * mean);
  }
  return sums;
}

double envelope_log_tail(const Model& model) {
  double total_df = 0, total_shift = 0;
  std::vector<double> margins;
  for (const FittedCube& cube : model.strata) {
    const auto [rows, columns, layers] = cube.shape;
    margins.assign(rows * columns + (rows + columns) * (layers + 1) + layers, 0);
    double *ij = margins.data(), *ik = ij + rows * columns, *jk = ik + rows * layers;
    double *in_row = jk + columns * layers, *in_column = in_row + rows;
    double *in_layer = in_column + columns, size = 0;
    for (std::size_t i = 0, cell = 0; i < rows; ++i)
      for (std::size_t j = 0; j < columns; ++j)
        for (std::size_t k = 0; k < layers; ++k) {
          const double mean = cube.fitted[cell++];
          ij[i * columns + j] += mean, ik[i * layers + k] += mean, jk[j * layers + k] += mean;
          in_row[i] += mean, in_column[j] += mean, in_layer[k] += mean, size += mean;
        }
    // The signs are those of inclusion and exclusion.
    double df = 0, shift = 0;
    const auto add = [&](std::span<const double> means, double sign) {
      for (const double mean : means) independence::add_to_envelope(mean, sign, df, shift);
    };
    add(cube.fitted, 1), add({ij, in_row}, -1), add({in_row, in_layer + layers}, 1);
    add({&size, 1}, -1);
    total_df += df = std::clamp(df, 0.0, cube.df);
    total_shift += std::clamp(shift, 0.0, kMostMeanPerDf * cube.df - df);
  }
  const double shift = std::max(total_shift - std::max(1 - total_df, 0.0), 0.0);
  return chi2_log_tail(model.statistic - shift, std::max(total_df, 1.0));
}

}  // namespace condep::interaction
