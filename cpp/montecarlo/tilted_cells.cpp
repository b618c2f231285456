#include "montecarlo/tilted_cells.hpp"

#include "numerics/special.hpp"

namespace condep::inline montecarlo {
namespace {

// The count is nearly a Poisson count of this mean, over 1 − s. From here on, Stirling's series
// gives its generating function to within 2e-3.
constexpr double kLargeMean = 7;

}  // namespace

TiltNodes::TiltNodes(double spacing) : spacing_(spacing), weights_((kMostListed + 1) * kCount) {
  for (std::size_t node = 0; node < kCount; ++node) {
    const double s = tilts_[node] = -std::expm1(-spacing * static_cast<double>(node));
    const auto n_terms = static_cast<std::int64_t>(6 * kLargeMean / (1 - s));
    const auto [x_log_x, log_factorial] = log_tables(std::max(n_terms, kMostListed));
    for (std::int64_t k = 0; k <= kMostListed; ++k)
      weights_[static_cast<std::size_t>(k) * kCount + node] =
          std::exp(s * x_log_x[k] - log_factorial[k] + static_cast<double>(k) * log_scale(node));
    for (std::int64_t k = 1; k <= n_terms; ++k)
      ratios_[node].push_back(std::exp(s * (x_log_x[k] - x_log_x[k - 1])) / static_cast<double>(k));
  }
}

CellCumulants TiltNodes::cell(std::size_t node, double theta) const {
  const double s = tilts_[node], slack = 1 - s;
  if (const double mean = theta + s > 0 || s == 0 ? std::exp((theta + s) / slack) : 0;
      slack * mean > kLargeMean || s == 0) {
    const double main = slack * mean, rest = s > 0 ? s / (12 * main) : 0;
    return {main + rest - std::log(slack) / 2, (main - rest) / slack,
            (main + rest) / (slack * slack), (main - rest) / std::pow(slack, 3),
            (main + rest) / std::pow(slack, 4)};
  }
  const double odds = std::exp(theta);
  double term = 1, k = 0, total = 0, m1 = 0, m2 = 0, m3 = 0, m4 = 0;
  for (const double ratio : ratios_[node]) {
    term *= ratio * odds, ++k;
    const double square = term * k * k;
    total += term, m1 += term * k, m2 += square, m3 += square * k, m4 += square * k * k;
    if (square < 1e-5 * m2) break;
  }
  const double share = 1 / (1 + total);
  m1 *= share, m2 *= share, m3 *= share, m4 *= share;
  const double variance = m2 - m1 * m1, third = m3 - m1 * (3 * variance + m1 * m1);
  return {std::log1p(total), m1, variance, third,
          m4 - m1 * (4 * third + m1 * (6 * variance + m1 * m1)) - 3 * variance * variance};
}

}  // namespace condep::inline montecarlo
