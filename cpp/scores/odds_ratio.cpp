#include "scores/odds_ratio.hpp"

#include "scores/rows.hpp"

namespace condep::scores {
namespace {

constexpr double kLargestLog = 25;
// In standard errors. A step this short is taken unchecked, and leaves about its square.
constexpr double kTolerance = 0.03;
constexpr int kMostSteps = 100;

// One row's score and information for the log odds ratio.
CONDEP_INLINE std::array<double, 2> row_score(double first, double second, double ratio,
                                              double inverse) {
  // Each flag is turned so that its rarer outcome counts, which keeps the small cells precise.
  const double size_a = std::abs(first), size_b = std::abs(second);
  const bool has_a = size_a > 0.5, has_b = size_b > 0.5;
  const double p = has_a ? 1 - size_a : size_a, q = has_b ? 1 - size_b : size_b;
  const double agreement = first * second, turned = has_a == has_b ? agreement : -agreement;
  const double psi = turned > 0 ? ratio : inverse;
  const double s = 1 + (p + q) * (psi - 1), gap = (p - q) * (psi - 1);
  const double root = std::sqrt(1 + 2 * (psi - 1) * (p + q - 2 * p * q) + gap * gap);
  constexpr double kLeast = 1e-60;
  const double both = std::max(2 * psi * p * q / (s + root), kLeast);
  const double only_a = std::max(p - both, kLeast), only_b = std::max(q - both, kLeast);
  const double neither = std::max(1 - p - only_b, kLeast);
  const double alike = both * neither, unlike = only_a * only_b;
  const double scale = 1 / (alike * (only_a + only_b) + unlike * (both + neither));
  // The information is 1 / Σ 1/cell, and the score is that over the cell that was seen.
  const double others =
      has_a == has_b ? unlike * (has_a ? neither : both) : alike * (has_a ? only_b : only_a);
  const double sign = agreement > 0 ? 1 : agreement < 0 ? -1 : 0;
  return {sign * others * scale, sign * sign * alike * unlike * scale};
}

}  // namespace

OddsRatio odds_ratio(const Sample& sample, const float* first, const float* second) {
  const std::size_t n = sample.n_rows;
  std::vector<float> masses(n, 1.0f);
  std::ranges::copy(sample.weights, masses.begin());
  std::ranges::transform(sample.counts, masses.begin(),
                         [](double count) { return static_cast<float>(count); });
  const float* weights = masses.data();

  // The one-step estimate, on the scale on which it is right for rare flags, is a close start.
  std::array<double, 3> sums;
  vectorised([&]() CONDEP_KERNEL {
    sums = sum_rows<float, 3>(n, [=](std::size_t i) CONDEP_KERNEL {
      const float variance = weights[i] * flag_variance(first[i]) * flag_variance(second[i]);
      const float skew_a = (first[i] > 0 ? -1.0f : 1.0f) + 2 * first[i];
      const float skew_b = (second[i] > 0 ? -1.0f : 1.0f) + 2 * second[i];
      return std::array{weights[i] * first[i] * second[i], variance, variance * skew_a * skew_b};
    });
  });
  if (!(sums[1] > 0)) return {0, 0, 0, 0, 0};
  const double one_step = sums[0] / (sums[1] + 0.25);
  const double bend = std::max(one_step * sums[2] / sums[1], -0.9);
  double estimate = std::abs(bend) > 1e-6 ? one_step * std::log1p(bend) / bend : one_step;
  estimate = std::clamp(estimate, -5.0, 5.0);

  double low = -kLargestLog, high = kLargestLog, last_estimate = 0, last_score = 0;
  double ratio = 1, inverse = 1, prior_information = 0;
  for (int n_steps = 0; n_steps < kMostSteps; ++n_steps) {
    ratio = std::exp(estimate), inverse = 1 / ratio;
    vectorised([&]() CONDEP_KERNEL {
      sums = sum_rows<double, 3>(n, [=](std::size_t i) CONDEP_KERNEL {
        const auto [score, information] = row_score(first[i], second[i], ratio, inverse);
        const double weight = weights[i];
        return std::array{weight * score, weight * information, weight * weight * information};
      });
    });
    const double score = sums[0] + 0.5 - 1 / (1 + inverse);
    prior_information = 1 / (2 + ratio + inverse);
    const double information = sums[1] + prior_information;
    const double secant = n_steps ? (last_score - score) / (estimate - last_estimate) : 0;
    (score > 0 ? low : high) = last_estimate = estimate;
    last_score = score;
    estimate += std::clamp(score / (secant > 0 ? secant : information), -3.0, 3.0);
    if (score * score < kTolerance * kTolerance * information || high - low < 1e-9) {
      estimate = std::clamp(estimate, low, high);
      break;
    }
    if (!(estimate > low && estimate < high)) estimate = (low + high) / 2;
  }
  OddsRatio result{estimate, sums[1] + prior_information,
                   (sample.weights.empty() ? sums[1] : sums[2]) + prior_information, 0, 0};
  if (!sample.clusters.size()) return result;

  std::vector<double> scores(n), totals;
  vectorised([&, out = scores.data()]() CONDEP_KERNEL {
    for (std::size_t i = 0; i < n; ++i) {
      out[i] = weights[i] * row_score(first[i], second[i], ratio, inverse)[0];
    }
    result.rows_squares = sum_rows<double, 1>(
        n, [=](std::size_t i) CONDEP_KERNEL { return std::array{out[i] * out[i]}; })[0];
  });
  result.design_variance = design_variance(sample.clusters, scores.data(), totals);
  return result;
}

}  // namespace condep::scores
