// The rules that docs/algorithms.md describes.
#include "interaction/methods.hpp"

#include "interaction/bootstrap/bootstrap.hpp"
#include "interaction/conditional.hpp"
#include "interaction/fibre.hpp"
#include "interaction/saddlepoint.hpp"
#include "runtime/parallel.hpp"

namespace condep::interaction {
namespace {

// Each step gives a p-value, or nothing if it does not suit the table.
class Router {
 public:
  Router(const Model& model, const Effort& effort, double log_floor)
      : model_(model), effort_(effort), log_floor_(log_floor) {
    for (const FittedCube& cube : model.strata) {
      checkpoint();
      const Sparseness stratum = sparseness(cube);
      all_ += stratum;
      if (stratum.inverse_square <= kDenseInverseSquare * stratum.df)
        dense_ += stratum;
      else
        sparse_.push_back(&cube);
    }
    bartlett_ = {chi2_log_tail(model.statistic / all_.scale(), model.df), routes::kCorrectedChi2};
  }

  [[nodiscard]] PValue automatic() const {
    if (auto found = first_of({&Router::dense_chi2, &Router::accurate_chi2, &Router::short_lists}))
      return *found;
    return costly({&Router::saddlepoint, &Router::long_lists, &Router::pilot, &Router::sampled});
  }

  [[nodiscard]] PValue conditional() const {
    return sparse_.empty() ? bartlett_ : costly({&Router::pilot, &Router::sampled});
  }

 private:
  using Answer = std::optional<PValue>;
  using Steps = std::initializer_list<Answer (Router::*)() const>;

  Answer first_of(Steps steps) const {
    for (const auto step : steps)
      if (Answer found = (this->*step)()) return found;
    return std::nullopt;
  }

  // The last of these steps suits every table.
  PValue costly(Steps steps) const {
    if (log_floor_ > effort_.log_threshold) return {log_floor_, routes::kPilotBound};
    const PValue found = *first_of(steps);
    if (found.log_p >= log_floor_) return found;
    return {log_floor_, routes::kPilotBound, 0, found.n_resamples};
  }

  Answer dense_chi2() const { return sparse_.empty() ? Answer(bartlett_) : std::nullopt; }

  Answer accurate_chi2() const {
    const double hazard = std::clamp(kCentralHazard - bartlett_.log_p, kLeastHazard, kMostHazard);
    const double dilution = std::sqrt(std::max(all_.df / kDilutingDf, 1.0));
    if (!(all_.inverse_square * hazard <= kMostChi2Error * dilution)) return std::nullopt;
    return bartlett_;
  }

  Answer short_lists() const {
    double n_tables = 1;
    for (const FittedCube* cube : sparse_)
      if ((n_tables *= estimated_size(*cube)) > kShortListSteps) return std::nullopt;
    return lists(kShortListSteps);
  }

  Answer long_lists() const { return lists(kLongListSteps); }

  Answer lists(double most_steps) const {
    return dense_.df > 0 ? std::nullopt : listed_mid_pvalue(model_.statistic, sparse_, most_steps);
  }

  Answer saddlepoint() const {
    const auto saddle = conditional_saddle(model_.statistic, sparse_, dense_);
    if (!saddle) return std::nullopt;
    // Laplace's method fails as the tilt fills cells up to their margins, and G's variance goes.
    const double loss = std::max(all_.df / std::max(saddle->tilted_df, 1e-9) - 1, 0.0);
    const double saturation = saddle->doubt > 0 ? kSaturationError * loss * loss : 0;
    if (saddle->is_found && saddle->tilted_df >= kLeastTiltedDf) {
      const double log_p = saddle->log_p, smooth_df = all_.df - all_.sparse_df;
      const double error = kLaplaceError * std::sqrt(saddle->doubt) + saturation +
                           kLatticeError / (smooth_df * smooth_df);
      const bool is_in_tail = log_p < std::log(kLeastNearDecision);
      if (error <=
          std::max(is_in_tail ? std::log(2.0) : allowed_error(log_p), effort_.relative_error))
        return PValue{log_p, routes::kSaddlepoint};
      if (error <= kMostRoughError)
        if (Answer bound = if_far_off(log_p, error + kRoughMargin, 0)) return bound;
    }
    const double log_bound = saddle->log_chernoff + saddle->doubt +
                             std::min(saturation, -kMostSaturatedShare * saddle->log_chernoff);
    if (log_bound >= std::log(effort_.smallest_pvalue)) return std::nullopt;
    return PValue{log_bound, routes::kApproximation};
  }

  Answer pilot() const {
    if (effort_.largest_pvalue == 1) return std::nullopt;
    const PValue rough = sample({.seed = effort_.seed,
                                 .smallest_pvalue = effort_.smallest_pvalue,
                                 .relative_error = kPilotError});
    if (rough.route == routes::kApproximation && rough.log_p < std::log(effort_.smallest_pvalue))
      return rough;
    Answer bound = if_far_off(
        rough.log_p, kPilotStandardErrors * rough.relative_error + kRoughMargin, rough.n_resamples);
    if (bound && rough.route == routes::kUpperBound) bound->route = rough.route;
    return bound;
  }

  // Near a decision, it samples again for more digits.
  Answer sampled() const {
    const PValue first = sample(effort_);
    if (!is_near_decision(std::exp(first.log_p)) || effort_.decision_budget == 0) return first;
    Effort finer = effort_;
    const double budget = effort_.decision_budget * effort_.work_factor();
    finer.relative_error =
        std::max(effort_.decision_error(), std::sqrt(first.work / budget) * effort_.relative_error);
    return finer.relative_error < kWorthRefining * effort_.relative_error ? sample(finer) : first;
  }

  PValue sample(const Effort& effort) const {
    return conditional_pvalue(model_.statistic, sparse_, dense_, effort);
  }

  // A row of a scan that is far from passing keeps the upper limit of a rough estimate.
  Answer if_far_off(double log_p, double margin, std::uint64_t n_resamples) const {
    if (log_floor_ == -kInfinity && log_p - margin <= std::log(effort_.largest_pvalue))
      return std::nullopt;
    return PValue{std::min(log_p + margin, 0.0), routes::kPilotBound, 0, n_resamples};
  }

  const Model& model_;
  const Effort& effort_;
  const double log_floor_;
  Sparseness all_, dense_;
  std::vector<const FittedCube*> sparse_;
  PValue bartlett_;
};

// Either table may show what the other hides, so Bonferroni's rule pays for looking at both.
PValue with_merged_levels(const Model& model, const Effort& effort, double log_floor) {
  PValue best = Router(*model.merged, effort, log_floor).automatic();
  if (best.route != routes::kUpperBound && best.route != routes::kApproximation &&
      best.route != routes::kPilotBound)
    best.route = routes::kMergedLevels;
  if (best.log_p > std::max(kLogAccurate, std::log(effort.smallest_pvalue)))
    if (PValue whole = Router(model, effort, log_floor).automatic(); whole.log_p < best.log_p)
      best = whole;
  best.log_p = std::min(best.log_p + std::log(2.0), 0.0);
  return best;
}

}  // namespace

PValue pvalue(const Model& model, Method method, const Effort& effort, double log_floor) {
  if (model.df == 0) return {};
  if (method == Method::chi2) return {chi2_log_tail(model.statistic, model.df), routes::kChi2};
  if (method == Method::bootstrap)
    return bootstrap_pvalue(model, effort.n_resamples, effort.seed, effort.workers);
  if (method == Method::conditional) return Router(model, effort, log_floor).conditional();
  if (model.merged) return with_merged_levels(model, effort, log_floor);
  return Router(model, effort, log_floor).automatic();
}

}  // namespace condep::interaction
