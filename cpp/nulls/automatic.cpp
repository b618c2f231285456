// The rule that docs/methods.md describes. benchmarks/calibration.py and benchmarks/tails.py
// measure it. Budgets are estimated nanoseconds, never clock time, so a seed repeats its result.
#include "nulls/automatic.hpp"

#include <algorithm>

#include "nulls/asymptotic.hpp"
#include "nulls/exact.hpp"
#include "nulls/permutation.hpp"
#include "nulls/sequential.hpp"
#include "numerics/special.hpp"
#include "runtime/parallel.hpp"
#include "tails/annealing.hpp"
#include "tails/collisions.hpp"
#include "tails/moments.hpp"
#include "tails/tilting.hpp"

namespace condep {
namespace {

constexpr double kQuickExactBudget = 1e5;
constexpr double kTailExactBudget = 1e6;
constexpr double kMaxStratumBudget = 1e8;
constexpr double kMaxCarryOnBudget = 1e10, kSlowAnnealing = 1e9;
constexpr std::uint64_t kFewestExtremes = 20;  // With fewer, a tail sampler does better.
constexpr std::uint64_t kMaxSequence = 10'000'000;

// The error in log p that is allowed: least where tests are decided.
double allowed_error(double log_p) {
  if (log_p > std::log(0.2)) return 0.12;
  return std::clamp(0.06 + 0.03 * (std::log(1e-3) - log_p), 0.06, std::max(0.45, -log_p / 60));
}

bool is_accurate(const Approximation& approximation) {
  return approximation.error <= allowed_error(approximation.log_p);
}

// Far out, an error of more than a factor of 2 is allowed, and the route then says so.
PValue from_chi2(const Approximation& fit) {
  return {fit.log_p, fit.error <= std::log(2.0) ? Route::corrected_chi2 : Route::approximation};
}

// Every stratum's distribution, or none.
template <class Tabulate>
std::vector<TabulatedPointer> tabulate_all(const Margins& margins, const Tabulate& tabulate_one) {
  std::vector<TabulatedPointer> strata;
  strata.reserve(margins.n_strata());
  for (std::size_t s = 0; s < margins.n_strata(); ++s) {
    if (s % 64 == 63) checkpoint();
    if (!strata.emplace_back(tabulate_one(margins[s]))) return {};
  }
  return strata;
}

class Router {
 public:
  Router(const Margins& margins, double statistic, const AutoOptions& options)
      : margins_(margins),
        statistic_(statistic),
        options_(options),
        log_smallest_(std::log(options.smallest_pvalue)) {
    options_.max_permutations = std::min(options.max_permutations, kMaxSequence);
  }

  PValue route() {
    const Approximation dense = williams_chi2(margins_, statistic_);
    if (is_accurate(dense)) return from_chi2(dense);
    threshold_ = statistic_ - margins_.tie_tolerance();
    if (threshold_ <= 0) return {0, Route::exact};
    if (auto result = from_small_strata()) return *result;

    double df = 0;
    for (std::size_t s = 0; s < margins_.n_strata(); ++s) df += margins_[s].df();
    // A few permutations would sharpen a crude figure, where they are cheap and digits are wanted.
    const bool sharpen = df <= 3000 && options_.smallest_pvalue <= AutoOptions{}.smallest_pvalue;
    if (const double crude = crude_log_tail(df, statistic_); is_negligible(crude) && !sharpen)
      return {crude, Route::approximation};
    return from_permutations();
  }

 private:
  // The margin covers the error of a rough approximation.
  bool is_negligible(double rough_log_p) const { return rough_log_p < log_smallest_ - 3; }

  std::optional<PValue> from_small_strata() {
    const double share = kQuickExactBudget / static_cast<double>(margins_.n_strata());
    const auto strata = tabulate_all(margins_, [&](const Stratum& stratum) {
      return tabulate(stratum,
                      std::max(stratum.df() <= 4 ? share : 0, tiny_stratum_budget(stratum)));
    });
    if (strata.empty()) return std::nullopt;
    all_small_ = true;
    if (strata.size() >= 16) {
      const Approximation fitted = cumulant_chi2(strata, statistic_);
      if (is_accurate(fitted)) return from_chi2(fitted);
    }
    const auto exact = ExactNull::of(strata, kQuickExactBudget);
    if (!exact) return std::nullopt;
    return from_exact(*exact, Route::exact);
  }

  // A G beyond every listed value gets the smallest p-value that was asked for.
  PValue from_exact(const ExactNull& exact, Route route) const {
    const double log_p = exact.log_tail(threshold_);
    return log_p > -kInfinity ? PValue{log_p, route} : PValue{log_smallest_, Route::upper_bound};
  }

  PValue from_permutations() const {
    // No tail sampler is needed where the permutations reach past the smallest p-value wanted.
    const bool wants_tail =
        options_.smallest_pvalue * static_cast<double>(options_.max_permutations) < 2;
    Sequence sequence =
        permute_until_enough(margins_, threshold_, options_, [&](const Sequence& s) {
          const std::size_t n = s.draws.size();
          if (s.n_extreme > 0 || n < 64 || !std::has_single_bit(n)) return false;
          const double rough = extrapolated_log_tail(s.draws, statistic_);
          return is_negligible(rough) || (wants_tail && n >= 256 && rough < std::log(2e-4));
        });
    if (sequence.n_extreme >= kFewestExtremes) return from_sequence(std::move(sequence));

    const std::size_t n = sequence.draws.size();
    const double rough =
        n < 64 || sequence.n_extreme > 0 ? 0 : extrapolated_log_tail(sequence.draws, statistic_);
    const PValue extrapolated{rough, Route::approximation, 0, n};
    if (is_negligible(rough)) return extrapolated;
    if (!wants_tail) return from_sequence(std::move(sequence));
    if (!all_small_ && annealing_time() > kSlowAnnealing)
      if (auto result = moment_tail(margins_, statistic_, tail_seed(), options_.workers))
        return *result;
    if (auto result = from_tabulated_tail()) return *result;
    if (sequence.n_extreme > 0) carry_on(sequence);
    if (sequence.n_extreme < kFewestExtremes) {
      if (auto result =
              annealed_tail(margins_, threshold_, log_smallest_, tail_seed(), options_.workers))
        return *result;
      if (rough < -std::log(static_cast<double>(n + 1))) return extrapolated;
    }
    return from_sequence(std::move(sequence));
  }

  // Permutes past the limit, while that promises enough extremes for less than annealing costs.
  void carry_on(Sequence& sequence) const {
    AutoOptions longer = options_;
    longer.max_permutations = static_cast<std::uint64_t>(std::min<double>(
        std::min(annealing_time(), kMaxCarryOnBudget) / sequence.cost, kMaxSequence));
    const auto is_done = [&](const Sequence& s) {
      return s.n_extreme >= kFewestExtremes ||
             s.draws.size() * kFewestExtremes > s.n_extreme * longer.max_permutations;
    };
    if (!is_done(sequence))
      sequence = permute_until_enough(margins_, threshold_, longer, is_done, std::move(sequence));
  }

  static PValue from_sequence(Sequence sequence) {
    const auto n = static_cast<double>(sequence.draws.size());
    const auto n_extreme = static_cast<double>(sequence.n_extreme);
    const double p =
        sequence.n_extreme == kEnoughExtremes ? n_extreme / n : (n_extreme + 1) / (n + 1);
    return {std::log(p), Route::permutation, std::sqrt((1 - p) / (n * p)), sequence.draws.size(),
            std::move(sequence.draws)};
  }

  double annealing_time() const {
    double total = 0;
    for (std::size_t s = 0; s < margins_.n_strata(); ++s) total += annealing_cost(margins_[s]);
    return total;
  }

  std::uint64_t tail_seed() const { return child_seed(options_.seed, UINT64_MAX); }

  std::optional<PValue> from_tabulated_tail() const {
    bool by_collisions = false;
    const auto strata = tabulate_all(margins_, [&](const Stratum& stratum) {
      auto tabulated = tabulate(stratum, std::min(annealing_cost(stratum) / 8, kMaxStratumBudget));
      if (!tabulated && (tabulated = collision_distribution(stratum))) by_collisions = true;
      return tabulated;
    });
    if (strata.empty()) return std::nullopt;

    // One or two strata need no convolution, whatever their size.
    const auto exact = ExactNull::of(strata, strata.size() <= 2 ? kInfinity : kTailExactBudget);
    PValue result =
        exact ? from_exact(*exact, Route::exact) : tilted_tail(strata, threshold_, tail_seed());
    if (by_collisions && result.route != Route::upper_bound) result.route = Route::collisions;
    if (by_collisions && result.log_p < kLogRarestCollision + 10)
      return PValue{kLogRarestCollision + 10, Route::upper_bound};
    return result;
  }

  const Margins& margins_;
  double statistic_, threshold_ = 0;
  AutoOptions options_;
  double log_smallest_;
  bool all_small_ = false;
};

}  // namespace

PValue automatic_pvalue(const Margins& margins, double statistic, const AutoOptions& options) {
  if (margins.n_strata() == 0) return {};
  return Router(margins, statistic, options).route();
}

}  // namespace condep
