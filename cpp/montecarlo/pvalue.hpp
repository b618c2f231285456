#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "montecarlo/constants.hpp"

namespace condep::inline montecarlo {

// How a p-value was found: the name that users see as `method`. Its text lives for ever.
using Route = std::string_view;

namespace routes {
inline constexpr Route kUntestable = "untestable", kChi2 = "chi2",
                       kCorrectedChi2 = "corrected-chi2", kExact = "exact",
                       kPermutation = "permutation", kTilting = "tilting", kAnnealing = "annealing",
                       kCollisions = "collisions", kMoments = "moments",
                       kSaddlepoint = "saddlepoint", kApproximation = "approximation",
                       kUpperBound = "upper-bound", kBootstrap = "bootstrap", kMidP = "mid-p",
                       kPilotBound = "pilot-bound", kConditional = "conditional",
                       kMergedLevels = "merged-levels";
}  // namespace routes

// How hard to try for a p-value. Work is counted in estimated nanoseconds, never by the clock, so
// that a seed repeats its result.
struct Effort {
  static constexpr std::uint64_t kUsualResamples = 9999;

  std::uint64_t seed = 0;
  std::uint64_t n_resamples = kUsualResamples;
  unsigned workers = 1;
  // Below this, a p-value need only be known to be that small, which is much cheaper.
  double smallest_pvalue = 1e-30;
  // What may be spent on the digits of a p-value that lies where tests are decided.
  double decision_budget = 5e7;
  // Elsewhere, an interaction's resampling aims for this standard error over the p-value.
  double relative_error = 0.05;
  // Above this, a p-value need only be known to be that large, and may err upward.
  double largest_pvalue = 1;
  // A result above this logarithm is thrown away, so any value above it will do.
  double log_threshold = 0;

  [[nodiscard]] double effective_draws() const { return 1 / (relative_error * relative_error); }

  // More resamples than usual buy that much more work, and so a smaller error.
  [[nodiscard]] double work_factor() const {
    return std::max(static_cast<double>(n_resamples) / kUsualResamples, 1.0);
  }
  [[nodiscard]] double decision_error() const { return kDecisionError / std::sqrt(work_factor()); }
  // No tail sampler is needed where the resamples reach past the smallest p-value wanted.
  [[nodiscard]] bool wants_tail() const {
    return smallest_pvalue * static_cast<double>(n_resamples) < 2;
  }

  // That for each test of a scan, with digits only where a verdict can change. A correction of the
  // false discovery rate can put its threshold anywhere up to the level.
  [[nodiscard]] Effort among(double n_tests, bool is_family_wise) const {
    Effort own = *this;
    if (n_tests <= kFewTests) return own;
    own.smallest_pvalue = std::max(kFarPast * 0.05 / n_tests, smallest_pvalue);
    own.largest_pvalue = is_family_wise ? kFarShort * 0.05 / n_tests : kMostNearDecision;
    own.decision_budget *= std::max(kFewTests / n_tests, is_family_wise ? 0 : 0.05) / 2;
    return own;
  }

  // That for the second of two tests whose less p-value counts, in a row of a scan.
  [[nodiscard]] Effort beside(double log_p) const {
    Effort own = *this;
    if (largest_pvalue == 1) return own;
    own.largest_pvalue = std::clamp(4 * std::exp(log_p), smallest_pvalue, largest_pvalue);
    own.log_threshold = std::min(log_p, log_threshold);
    if (std::exp(log_p) < smallest_pvalue) own.smallest_pvalue = kTailPValue;
    return own;
  }
};

[[nodiscard]] inline bool is_near_decision(double pvalue) {
  return kLeastNearDecision < pvalue && pvalue < kMostNearDecision;
}

// The error in log p that is allowed: least where tests are decided.
[[nodiscard]] inline double allowed_error(double log_p) {
  if (log_p > std::log(kClearPValue)) return kErrorIfClear;
  return std::clamp(kErrorIfDeciding + kErrorGrowth * (std::log(kTailPValue) - log_p),
                    kErrorIfDeciding, std::max(kErrorCap, -log_p / kLogsPerError));
}

struct PValue {
  double log_p = 0;
  Route route = routes::kUntestable;
  double relative_error = 0;  // The Monte Carlo standard error over the p-value.
  std::uint64_t n_resamples = 0;
  std::vector<double> draws{};  // The permuted G, on the route that draws them plainly.
  double work = 0;              // Estimated nanoseconds, where a finer estimate may follow.
  double fraction = 0;          // The p-value itself if it was counted: exp(log_p) would round it.

  bool operator==(const PValue& other) const {
    return log_p == other.log_p && route == other.route && relative_error == other.relative_error &&
           n_resamples == other.n_resamples && draws == other.draws;
  }

  // False once a caller has adjusted log_p.
  [[nodiscard]] bool is_counted() const { return fraction > 0 && std::log(fraction) == log_p; }
  // Never 0.
  [[nodiscard]] double value() const {
    return is_counted() ? fraction : std::max(std::exp(log_p), std::numeric_limits<double>::min());
  }
  // The Monte Carlo standard error.
  [[nodiscard]] double error() const {
    if (is_counted())
      return std::sqrt(fraction * (1 - fraction) / static_cast<double>(n_resamples));
    return value() * relative_error;
  }
};

// (b + 1) / (B + 1): the observed data count as one of the resamples (Phipson and Smyth 2010).
[[nodiscard]] inline double counted_fraction(std::uint64_t n_extreme, std::uint64_t n_resamples) {
  return static_cast<double>(n_extreme + 1) / static_cast<double>(n_resamples + 1);
}

[[nodiscard]] inline PValue counted_pvalue(std::uint64_t n_extreme, std::uint64_t n_resamples,
                                           Route route, std::vector<double> draws = {}) {
  const double p = counted_fraction(n_extreme, n_resamples);
  const double error = std::sqrt((1 - p) / (static_cast<double>(n_resamples) * p));
  return {std::log(p), route, error, n_resamples, std::move(draws), 0, p};
}

}  // namespace condep::inline montecarlo
