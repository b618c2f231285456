// The rule that docs/algorithms.md describes.
#include <algorithm>

#include "independence/asymptotic.hpp"
#include "independence/constants.hpp"
#include "independence/envelope.hpp"
#include "independence/exact.hpp"
#include "independence/methods.hpp"
#include "independence/sampling/permutation.hpp"
#include "independence/sampling/sequential.hpp"
#include "independence/tails/tails.hpp"
#include "montecarlo/tilting.hpp"
#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep::independence {
namespace {

// Far out, an error of more than a factor of 2 is allowed. It is then added, to give a bound.
std::optional<PValue> if_accurate(const Approximation& fit) {
  if (!(fit.error <= allowed_error(fit.log_p))) return std::nullopt;
  if (fit.error <= std::log(2.0)) return PValue{fit.log_p, routes::kCorrectedChi2};
  return PValue{fit.log_p + fit.error, routes::kUpperBound};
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

std::uint64_t as_draws(double count) {
  return static_cast<std::uint64_t>(std::min(count, static_cast<double>(kMaxSequence)));
}

// Each step gives a p-value, or nothing if it does not suit the table.
class Router {
 public:
  Router(const Margins& margins, double statistic, const Effort& effort)
      : margins_(margins),
        statistic_(statistic),
        effort_(effort),
        log_smallest_(std::log(effort.smallest_pvalue)) {}

  PValue route() {
    PValue result = first_answer();
    if (result.log_p >= log_floor_) return result;
    return {log_floor_, routes::kUpperBound, 0, result.n_resamples};
  }

 private:
  PValue first_answer() {
    using Step = std::optional<PValue> (Router::*)();
    for (const Step step :
         {&Router::dense_chi2, &Router::small_strata, &Router::bound_from_df, &Router::saddlepoint,
          &Router::quick_lists, &Router::first_permutations, &Router::near_decision,
          &Router::enough_permutations, &Router::listed_tail, &Router::moments,
          &Router::more_permutations, &Router::annealing})
      if (auto result = (this->*step)()) return std::move(*result);
    if (sequence_->n_extreme() > 0 && log_bound_ == 0) return std::move(*sequence_).pvalue();
    return {std::min(log_bound_, std::log(sequence_->estimate())), routes::kUpperBound, 0,
            sequence_->size()};
  }

  std::optional<PValue> dense_chi2() { return if_accurate(williams_chi2(margins_, statistic_)); }

  std::optional<PValue> small_strata() {
    threshold_ = statistic_ - margins_.tie_tolerance();
    if (threshold_ <= 0) return PValue{0, routes::kExact};
    const double share = kQuickExactBudget / static_cast<double>(margins_.n_strata());
    small_ = tabulate_all(margins_, [&](const Stratum& stratum) {
      return tabulate(stratum, std::max(stratum.df() <= kQuickExactDf ? share : 0,
                                        tiny_stratum_budget(stratum)));
    });
    if (small_.empty()) return std::nullopt;
    if (small_.size() >= kLeastCumulantStrata)
      if (auto result = if_accurate(cumulant_chi2(small_, statistic_))) return result;
    const auto exact = ExactNull::of(small_, kQuickExactBudget);
    return exact ? std::optional(from_exact(*exact)) : std::nullopt;
  }

  // It is close only where G is far past the reach of the saddlepoint.
  std::optional<PValue> bound_from_df() {
    const double df = margins_.sum(&Stratum::df);
    log_bound_ = log_tail_bound(df, statistic_);
    const bool is_close = statistic_ * (1 - kMostSaddlepointTilt) > df;
    return is_close || !effort_.wants_tail() ? if_negligible() : std::nullopt;
  }

  std::optional<PValue> saddlepoint() {
    if (margins_.sum(&Stratum::n_cells) > kMostSaddlepointCells) return if_negligible();
    const Envelope envelope(margins_);
    const double log_least = envelope.log_tail(statistic_), log_factor = std::log(kFarOffFactor);
    if (log_least - kScreenSlack > effort_.log_threshold) return PValue{0, routes::kUpperBound};
    is_in_tail_ =
        log_least < std::log(is_in_scan() ? kTailForSaddlepointInScan : kTailForSaddlepoint);
    if (is_in_tail_ && log_least > std::log(effort_.largest_pvalue) + log_factor) {
      log_floor_ = log_least + log_factor;
      if (log_floor_ > effort_.log_threshold) return PValue{0, routes::kUpperBound};
    }
    // Small strata may put G on a lattice, and their lists do as well for less.
    if (!is_in_tail_ || !small_.empty()) return std::nullopt;
    const auto found = saddlepoint_tail(margins_, statistic_, envelope.smooth_df);
    if (!found) return if_negligible();
    const double log_largest = std::log(effort_.largest_pvalue);
    if (found->is_accurate && found->log_p > log_largest)
      return PValue{std::min(found->log_p + std::log(2.0), 0.0), routes::kUpperBound};
    if (found->is_accurate &&
        found->log_p < std::log(is_in_scan() && effort_.largest_pvalue < kMostNearDecision
                                    ? 10 * kLeastNearDecision
                                    : kLeastNearDecision))
      return PValue{found->log_p, routes::kSaddlepoint};
    log_bound_ = std::min(log_bound_, found->log_bound);
    if (!found->is_accurate && found->log_bound > log_largest + 2 * kRoughSaddlepointError &&
        log_bound_ < std::log(kTailPValue))
      return PValue{log_bound_, routes::kUpperBound};
    return if_negligible();
  }

  // In the tail, even a short listing costs less than permutations that would not reach G.
  std::optional<PValue> quick_lists() {
    if (!is_in_tail_) return std::nullopt;
    if (small_.empty()) small_ = list_within(kLeastListingBudget);
    return small_.empty() ? std::nullopt : std::optional(from_lists(small_));
  }

  std::optional<PValue> first_permutations() {
    Sequence& sequence = sequence_.emplace(margins_, statistic_, effort_.seed, effort_.workers);
    bool is_far_off = false;
    const auto give_up = [&] {
      if (is_in_scan() && (is_far_off = sequence.is_surely_above(effort_.largest_pvalue)))
        return true;
      if (sequence.n_extreme() > 0 || sequence.size() < kLeastBoundDraws ||
          !std::has_single_bit(sequence.size()))
        return false;
      log_bound_ = std::min(log_bound_,
                            log_tail_bound(sequence.draws(), largest_step(margins_), statistic_));
      return log_bound_ < log_smallest_ ||
             (effort_.wants_tail() && sequence.size() >= kLeastHopelessDraws &&
              sequence.looks_hopeless());
    };
    sequence.extend(as_draws(kEnoughExtremes * effort_.work_factor()),
                    as_draws(static_cast<double>(effort_.n_resamples)), give_up);
    if (is_far_off)
      return PValue{std::log(sequence.upper_limit()), routes::kUpperBound, 0, sequence.size()};
    if (sequence.n_extreme() > 0) log_bound_ = 0;
    return if_negligible();
  }

  // Lists the strata where that costs much less than the permutations would, or else draws them.
  std::optional<PValue> near_decision() {
    Sequence& sequence = *sequence_;
    const double p = sequence.estimate(), budget = effort_.decision_budget * effort_.work_factor();
    if (sequence.n_extreme() == 0 || !is_near_decision(p) || p > 2 * effort_.largest_pvalue ||
        budget == 0)
      return std::nullopt;
    const double enough = std::pow(effort_.decision_error(), -2);
    const double listing = std::min(
        std::max(enough / p * sequence.cost() * kListingShare, kLeastListingBudget), budget / 2);
    if (const auto strata = list_within(listing); !strata.empty()) return from_lists(strata);
    sequence.plan(as_draws(std::min(enough / p, budget / sequence.cost())));
    sequence.extend(as_draws(enough), as_draws(budget / sequence.cost()));
    return std::nullopt;
  }

  std::optional<PValue> enough_permutations() {
    if (sequence_->n_extreme() < kFewestExtremes && effort_.wants_tail()) return std::nullopt;
    return std::move(*sequence_).pvalue();
  }

  std::optional<PValue> listed_tail() {
    bool by_collisions = false, is_crowded = false;
    const double share = kMaxListingBudget / static_cast<double>(margins_.n_strata());
    const auto strata = tabulate_all(margins_, [&](const Stratum& stratum) {
      auto tabulated =
          tabulate(stratum, std::max(std::min(annealing_cost(stratum) * kTailListingShare, share),
                                     tiny_stratum_budget(stratum)));
      if (!tabulated && (tabulated = collision_distribution(stratum, is_crowded)))
        by_collisions = true;
      return tabulated;
    });
    if (strata.empty()) return std::nullopt;
    PValue result = from_lists(strata);
    if (!by_collisions || result.route == routes::kUpperBound) return result;
    if (result.log_p < kLogLeastCollisionTail)
      return PValue{kLogLeastCollisionTail, routes::kUpperBound};
    if (is_crowded) return PValue{std::min(result.log_p + std::log(2.0), 0.0), routes::kUpperBound};
    result.route = routes::kCollisions;
    return result;
  }

  std::optional<PValue> moments() {
    if (annealing_time() <= kSlowAnnealing) return std::nullopt;
    auto result = moment_tail(margins_, statistic_, tail_seed(), effort_.workers);
    const bool is_worth_annealing =
        result && result->log_p > kLogAccurate && annealing_time() < kMaxCarryOnBudget;
    return is_worth_annealing ? unless_bound(std::move(result)) : result;
  }

  // Permutes past the limit, while that should give enough extremes for less than annealing costs.
  std::optional<PValue> more_permutations() {
    Sequence& sequence = *sequence_;
    const auto most = as_draws(std::min(annealing_time(), kMaxCarryOnBudget) / sequence.cost());
    const auto is_hopeless = [&] {
      return sequence.size() * kFewestExtremes > sequence.n_extreme() * most;
    };
    if (!is_hopeless()) sequence.extend(kFewestExtremes, most, is_hopeless);
    return enough_permutations();
  }

  std::optional<PValue> annealing() {
    return unless_bound(
        annealed_tail(margins_, threshold_, log_smallest_, tail_seed(), effort_.workers));
  }

  // A bound is kept for the end, in case no later step does better.
  std::optional<PValue> unless_bound(std::optional<PValue> result) {
    if (!result || result->route != routes::kUpperBound) return result;
    log_bound_ = std::min(log_bound_, result->log_p);
    return std::nullopt;
  }

  std::optional<PValue> if_negligible() const {
    if (log_bound_ >= log_smallest_) return std::nullopt;
    return PValue{log_bound_, routes::kUpperBound, 0, sequence_ ? sequence_->size() : 0};
  }

  // A G beyond every listed value gets the smallest p-value that was asked for.
  PValue from_exact(const ExactNull& exact) const {
    const double log_p = exact.log_tail(threshold_);
    if (log_p > -kInfinity) return {log_p, routes::kExact};
    return {log_smallest_, routes::kUpperBound};
  }

  PValue from_lists(const std::vector<TabulatedPointer>& strata) const {
    // One or two strata need no convolution, whatever their size.
    const auto exact = ExactNull::of(strata, strata.size() <= 2 ? kInfinity : kTailExactBudget);
    if (exact) return from_exact(*exact);
    std::vector<const Distribution*> parts;
    for (const auto& stratum : strata) parts.push_back(&stratum->atoms());
    return TiltedSum(std::move(parts), threshold_).sample(effort_.decision_error(), tail_seed());
  }

  std::vector<TabulatedPointer> list_within(double budget) const {
    const double share = budget / static_cast<double>(margins_.n_strata());
    return tabulate_all(margins_, [&](const Stratum& stratum) {
      return tabulate(stratum, std::max(share, tiny_stratum_budget(stratum)));
    });
  }

  bool is_in_scan() const { return effort_.largest_pvalue < 1; }

  double annealing_time() const { return margins_.sum(annealing_cost); }

  std::uint64_t tail_seed() const { return child_seed(effort_.seed, UINT64_MAX); }

  const Margins& margins_;
  const double statistic_;
  const Effort& effort_;
  const double log_smallest_;
  double threshold_ = 0, log_bound_ = 0, log_floor_ = -kInfinity;
  bool is_in_tail_ = false;
  std::vector<TabulatedPointer> small_;
  std::optional<Sequence> sequence_;
};

}  // namespace

PValue automatic_pvalue(const Margins& margins, double statistic, const Effort& effort) {
  if (margins.n_strata() == 0) return {};
  return Router(margins, statistic, effort).route();
}

}  // namespace condep::independence
