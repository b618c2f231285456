#pragma once
#include <algorithm>
#include <cmath>
#include <span>

#include "numerics/special.hpp"
#include "tables/column.hpp"

namespace condep::pooled {

// The central moments of a score over the rows of a stratum.
struct Moments {
  double mean = 0, second = 0, third = 0, fourth = 0;

  Moments(std::span<const Count> counts, std::span<const double> scores, double n) {
    for (std::size_t i = 0; i < counts.size(); ++i)
      mean += static_cast<double>(counts[i]) / n * scores[i];
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const double gap = scores[i] - mean, square = static_cast<double>(counts[i]) / n * gap * gap;
      second += square, third += square * gap, fourth += square * gap * gap;
    }
  }
  // Of the indicator of a level.
  Moments(Count count, double n)
      : mean(static_cast<double>(count) / n),
        second(mean * (n - static_cast<double>(count)) / n),
        third(second * (1 - 2 * mean)),
        fourth(second * (1 - 3 * second)) {}
};

// The cumulants under permutation of the sum, over rows and strata, of a product of two scores.
// The fourth is right to leading order only.
struct Shape {
  double variance = 0, third = 0, fourth = 0;
  double above = 0, below = 0;  // How far from its mean the sum can lie at most, if that is known.

  void add(const Moments& a, const Moments& b, double n) {
    const double square = a.second * a.second, other = b.second * b.second;
    variance += n * n / (n - 1) * a.second * b.second;
    if (n > 2) third += n * n * n / ((n - 1) * (n - 2)) * a.third * b.third;
    fourth += n * ((a.fourth - 3 * square) * (b.fourth - 3 * other) - 6 * square * other);
  }

  [[nodiscard]] double skew() const { return third / (variance * std::sqrt(variance)); }
  [[nodiscard]] double kurtosis() const { return fourth / (variance * variance); }
  // In standard deviations, the step of a Poisson count whose tail is at least as heavy.
  [[nodiscard]] double step() const {
    return std::max({std::abs(skew()), std::sqrt(std::max(kurtosis(), 0.0)), 1e-6});
  }
};

// Bennett's exponent: −log P(Z ≥ z) for a standardised Poisson count with that step.
[[nodiscard]] inline double poisson_rate(double z, double step) {
  const double x = z * step;
  return x < 1e-4 ? z * z / 2 : ((1 + x) * std::log1p(x) - x) / (step * step);
}

// About that count's tail, or more. Half a step allows for its lattice.
[[nodiscard]] inline double poisson_tail(double z, double step) {
  return normal_tail(std::sqrt(2 * poisson_rate(std::max(z - step / 2, z / 2), step)));
}

}  // namespace condep::pooled
