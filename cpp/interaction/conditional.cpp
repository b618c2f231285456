// Strata are independent. Each gives its own distribution of G, by a list of its tables or else by
// walks among them at rising tilts. The tail of the sum then comes from tilted draws.
#include "interaction/conditional.hpp"

#include <algorithm>
#include <cmath>

#include "interaction/fibre.hpp"
#include "interaction/walk.hpp"
#include "montecarlo/replicates.hpp"
#include "montecarlo/tilting.hpp"
#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep::interaction {
namespace {

Distribution normalised(std::vector<Atom> atoms) {
  merge_atoms(atoms);
  const double log_total = tilt(atoms, 0).log_normaliser;
  for (Atom& atom : atoms) atom.log_probability -= log_total;
  return atoms;
}

// The scaled χ² on a grid. Its last point holds all that is beyond, and reaches `statistic`.
Distribution dense_distribution(const Sparseness& dense, double statistic) {
  const double scale = dense.scale(), reach = 12 * std::sqrt(2 * dense.df);
  const double low = std::max(dense.df - reach, 0.0);
  const double high = std::clamp(statistic / scale, low + 1, dense.df + 2 * reach + 200);
  const double step = (high - low) / kDensePoints;
  std::vector<Atom> atoms;
  double log_tail = 0;
  for (int point = 0; point < kDensePoints; ++point) {
    const double log_next = chi2_log_tail(low + (point + 1) * step, dense.df);
    if (log_next < log_tail)
      atoms.push_back({scale * (low + (point + 0.5) * step),
                       log_tail + std::log(-std::expm1(log_next - log_tail))});
    log_tail = log_next;
  }
  atoms.push_back({std::max(statistic, scale * high), log_tail});
  return normalised(std::move(atoms));
}

// One stratum's draws of G at rising tilts, and what they say of its untilted distribution.
class TemperedWalk {
 public:
  explicit TemperedWalk(const FibreWalk& walk) : walk_(walk) {}

  Tilted run_stage(double t, std::size_t n_draws, Random& random) {
    for (std::size_t draw = 0; draw < kBurnIn + n_draws / kBurnIn; ++draw) walk_.next(t, random);
    std::vector<Atom> stage(n_draws);
    for (Atom& atom : stage) values_.push_back(atom.value = walk_.next(t, random));
    // Bridge sampling: the ratio of two stages' normalisers, by way of the tilt between them.
    Distribution present = normalised(std::move(stage));
    double log_total = 0;
    if (!stages_.empty()) {
      const double half = (t - stages_.back().t) / 2;
      log_total = stages_.back().log_total + tilt(below_, half).log_normaliser -
                  tilt(present, -half).log_normaliser;
    }
    stages_.push_back({t, log_total});
    Tilted moments = tilt(present, 0);
    moments.log_normaliser = log_total;
    below_ = std::move(present);
    return moments;
  }

  // Weighs each draw as one from the mixture of all the stages.
  [[nodiscard]] Distribution distribution() const {
    std::vector<Atom> atoms;
    for (const double value : values_) {
      double log_density = -kInfinity;
      for (const auto& [t, log_total] : stages_)
        log_density = log_add(log_density, t * value - log_total);
      atoms.push_back({value, -log_density});
    }
    return normalised(std::move(atoms));
  }

 private:
  struct Stage {
    double t, log_total;
  };
  FibreWalk walk_;
  std::vector<Stage> stages_;
  std::vector<double> values_;
  Distribution below_;
};

class ConditionalTest {
 public:
  ConditionalTest(double statistic, std::span<const FittedCube* const> sparse,
                  const Sparseness& dense, const Effort& effort)
      : statistic_(statistic - kConditionalTie), log_smallest_(std::log(effort.smallest_pvalue)) {
    if (dense.df > 0) known_.push_back(dense_distribution(dense, statistic));
    const double n_wanted = effort.effective_draws();
    const double most_steps =
        kListingSteps * n_wanted / std::sqrt(static_cast<double>(sparse.size()));
    const double most_proposals = kMostProposals / std::sqrt(static_cast<double>(sparse.size()));
    double proposals = 0;
    Fibre fibre;
    Random random(child_seed(effort.seed, UINT64_MAX));
    for (const FittedCube* cube : sparse) {
      checkpoint();
      if (auto atoms = fibre.list(*cube, most_steps)) {
        known_.push_back(normalised(std::move(*atoms)));
      } else if (FibreWalk walk(*cube, random);
                 walk.proposals_per_draw() <= most_proposals + kMostProposalsPerDf * cube->df) {
        proposals += walked_.emplace_back(std::move(walk)).proposals_per_draw();
      } else {
        // A walk that does not mix gives false findings. Holding it fixed only costs power.
        known_.push_back({{cube->statistic, 0}});
        holds_fixed_ = true;
      }
    }
    n_draws_ = static_cast<std::size_t>(std::clamp(kStageProposals / (proposals + 1),
                                                   kLeastStageDraws, kLeastStageDraws + n_wanted));
    n_sums_ = static_cast<std::size_t>(std::clamp(kSumDraws / static_cast<double>(sparse.size()),
                                                  kLeastSums, kLeastSums + 2 * n_wanted));
    nanoseconds_ = 4 * 80 * proposals * static_cast<double>(n_draws_) +
                   10 * static_cast<double>(n_sums_ * sparse.size());
  }

  [[nodiscard]] double nanoseconds() const { return nanoseconds_; }

  [[nodiscard]] bool holds_fixed() const { return holds_fixed_; }

  [[nodiscard]] PValue estimate(std::uint64_t seed) const {
    Random random(seed);
    const auto [sampled, steepest] = walk(random);
    std::vector<const Distribution*> parts;
    for (const auto* list : {&known_, &sampled})
      for (const Distribution& part : *list) parts.push_back(&part);

    const TiltedSum sum(parts, statistic_, steepest);
    if (sum.log_chernoff_bound() < log_smallest_)
      return {std::min(sum.log_chernoff_bound(), extrapolate(parts)), routes::kApproximation};
    const PValue found = sum.sample_stratified(n_sums_, random);
    // The tables that were met may not sum to the observed G.
    if (found.route == routes::kUpperBound) return {found.log_p, routes::kApproximation};
    return {found.log_p, routes::kConditional, 0, n_sums_};
  }

 private:
  // Raises the tilt until the strata's means reach the observed G, or the tail is negligible.
  // Returns the distributions, and the steepest tilt at which they can be trusted.
  [[nodiscard]] std::pair<std::vector<Distribution>, double> walk(Random& random) const {
    double trusted = kSteepestListed;
    std::vector<TemperedWalk> walks;
    for (const FibreWalk& start : walked_) walks.emplace_back(start);
    for (double t = 0; !walks.empty();) {
      Tilted total;
      double widest = 1;
      for (const Distribution& part : known_) total += tilt(part, t);
      for (TemperedWalk& tempered : walks) {
        const Tilted moments = tempered.run_stage(t, n_draws_, random);
        total += moments;
        widest = std::max(widest, moments.variance);
      }
      const double gap = statistic_ - total.mean, step = 1 / std::sqrt(widest);
      trusted = t + kTrustedStep * step;
      if (gap <= kTrustedStep * step * total.variance || t >= kSteepest) break;
      if (total.log_normaliser - t * statistic_ < log_smallest_) break;
      t = std::min(t + std::min({step, kMostTiltStep, gap / total.variance}), kSteepest);
    }
    std::vector<Distribution> distributions;
    for (const TemperedWalk& tempered : walks) distributions.push_back(tempered.distribution());
    return {std::move(distributions), trusted};
  }

  // A χ² with the sum's mean and at least its variance. It keeps huge values of G in order.
  [[nodiscard]] double extrapolate(std::span<const Distribution* const> parts) const {
    Tilted total;
    for (const Distribution* part : parts) total += tilt(*part, 0);
    const double mean = std::max(total.mean, 1.0);
    const double scale = std::max(total.variance / (2 * mean), kCautiousScale);
    return chi2_log_tail(statistic_ / scale, mean / scale);
  }

  double statistic_, log_smallest_, nanoseconds_;
  std::vector<Distribution> known_;
  std::vector<FibreWalk> walked_;
  bool holds_fixed_ = false;
  std::size_t n_draws_, n_sums_;
};

}  // namespace

std::optional<PValue> listed_mid_pvalue(double statistic, std::span<const FittedCube* const> strata,
                                        double most_steps) {
  if (statistic == 0) return PValue{0, routes::kMidP};
  thread_local Fibre fibre;
  // The longest list is never sorted or convolved.
  std::vector<Atom> longest;
  Distribution rest{{0, 0}};
  for (const FittedCube* cube : strata) {
    auto atoms = fibre.list(*cube, most_steps);
    if (!atoms) return std::nullopt;
    if (atoms->size() > longest.size()) std::swap(*atoms, longest);
    if (atoms->empty()) continue;
    if ((most_steps -= static_cast<double>(atoms->size() * rest.size())) < 0) return std::nullopt;
    rest = convolve(rest, normalised(std::move(*atoms)));
  }
  std::vector<double> tails(rest.size() + 1, -kInfinity);
  for (std::size_t i = rest.size(); i-- > 0;)
    tails[i] = log_add(tails[i + 1], rest[i].log_probability);
  const auto log_tail = [&](double value) {
    return tails[std::ranges::lower_bound(rest, value, {}, &Atom::value) - rest.begin()];
  };
  std::vector<Atom> reaching;
  for (const Atom& atom : longest)
    for (const double tie : {-kConditionalTie, kConditionalTie})
      if (const double own = log_tail(statistic + tie - atom.value); own > -kInfinity)
        reaching.push_back({0, atom.log_probability + own});
  if (reaching.empty()) return std::nullopt;
  const double log_p = tilt(reaching, 0).log_normaliser - tilt(longest, 0).log_normaliser;
  return PValue{std::min(log_p - std::log(2.0), 0.0), routes::kMidP};
}

PValue conditional_pvalue(double statistic, std::span<const FittedCube* const> sparse,
                          const Sparseness& dense, const Effort& effort) {
  if (statistic == 0) return {0, routes::kConditional};
  const ConditionalTest test(statistic, sparse, dense, effort);
  const double most = std::clamp(kBudgetPerDraw * effort.effective_draws() / test.nanoseconds(),
                                 kLeastReplicates, kMostReplicates);
  const auto estimate = [&](auto seed) { return test.estimate(seed); };
  PValue result =
      Replicates{estimate, test.nanoseconds()}.converge(static_cast<std::size_t>(most), effort);
  if (test.holds_fixed() && result.route == routes::kConditional)
    result.route = routes::kUpperBound;
  return result;
}

}  // namespace condep::interaction
