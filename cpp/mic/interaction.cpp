#include "mic/interaction.hpp"

#include <algorithm>

#include "montecarlo/permutations.hpp"

namespace condep::mic {
namespace {

// The first position on an axis that no stratum and no tie straddles, or 0 if there is none.
std::uint32_t cut_between_strata(const Pairing& points, const Strata& strata, int axis) {
  if (strata.count == 1) return 0;
  const auto label = [&](std::uint32_t i) {
    return strata.labels[axis == 0 ? i : points.partners[1][i]];
  };
  std::vector<std::uint32_t> last(strata.count);
  for (std::uint32_t i = 0; i < points.size(); ++i) last[label(i)] = i;
  for (std::uint32_t i = 1, reach = 0; i < points.size(); ++i) {
    reach = std::max(reach, last[label(i - 1)]);
    if (reach < i && points.ranks[axis][i] != points.ranks[axis][i - 1]) return i;
  }
  return 0;
}

// One thread's work space. A grid's score is 1 less its distance.
class DistanceSearch {
 public:
  explicit DistanceSearch(WorkMeter& meter) : search_(&meter) {}

  void improve(BestGrid& best, const Pairing& points, const Strata& strata, const SearchPlan& plan,
               std::size_t task) {
    const Pass& pass = plan.passes[task];
    search_.run(points, pass, strata);
    const ColumnOptimiser& columns = search_.columns();
    const double row_entropy = columns.least_cost(1);

    if (row_entropy <= columns.tolerance()) {
      // The strata decide the rows. The distance is 0/0 = 0 if they also decide some columns.
      const std::uint32_t cut = cut_between_strata(points, strata, pass.cut_axis);
      BestGrid found{cut && search_.n_rows() > 1 ? 1.0 : 0.0, 2 * pass.n_rows, task,
                     search_.grid({})};
      // Otherwise every cut gives a distance of 1, but a grid with no cut would give 0/0 again.
      const auto& ranks = points.ranks[pass.cut_axis];
      const auto first_gap = std::upper_bound(ranks.begin(), ranks.end(), ranks[0]) - ranks.begin();
      found.grid[pass.cut_axis] = {cut ? cut : static_cast<std::uint32_t>(first_gap)};
      if (best.loses_to(found)) best = std::move(found);
      return;
    }
    for (std::uint32_t n_columns = 2; n_columns <= pass.max_columns; ++n_columns) {
      const double information = row_entropy - columns.least_cost(n_columns);
      // Most grids lose even at this bound, which needs no cuts.
      BestGrid found{round_score(information / row_entropy), n_columns * pass.n_rows, task};
      if (!best.loses_to(found)) continue;
      columns.trace(n_columns, cuts_);
      found.score = round_score(information / std::max(row_entropy, columns.column_entropy(cuts_)));
      if (!best.loses_to(found)) continue;
      found.grid = search_.grid(cuts_);
      best = std::move(found);
    }
  }

 private:
  GridSearch search_;
  std::vector<std::uint32_t> cuts_;
};

LeastDistance least_distance(const Pairing& points, const Strata& strata, const SearchPlan& plan,
                             unsigned most_workers, WorkMeter& meter) {
  const unsigned workers = useful_workers(most_workers, plan.work);
  PerWorker searches(workers, [&] { return DistanceSearch(meter); });
  std::vector<BestGrid> bests(workers);
  parallel_for(plan.passes.size(), workers, [&](std::size_t task, unsigned worker) {
    searches[worker].improve(bests[worker], points, strata, plan, task);
  });
  const auto best = std::max_element(bests.begin(), bests.end(), std::mem_fn(&BestGrid::loses_to));
  return {1 - best->score, best->grid};
}

}  // namespace

InteractionMic interaction_mic(const Pairing& points, const Strata& strata,
                               const GridOptions& grids, const Effort& effort,
                               const Report& report) {
  const SearchPlan pooled(points.size(), grids), plan(points.size(), grids, strata.count);
  WorkMeter meter(pooled.work + plan.work * (1.0 + static_cast<double>(effort.n_resamples)),
                  report);
  InteractionMic result;
  result.marginal = least_distance(points, {}, pooled, effort.workers, meter);
  result.conditional = least_distance(points, strata, plan, effort.workers, meter);
  result.draws = draw_permutations(effort, plan.work, [&] {
    return [&, search = DistanceSearch(meter)](std::uint64_t seed) mutable {
      std::vector<std::uint32_t> labels(strata.labels.begin(), strata.labels.end());
      Random(seed).shuffle(std::span(labels));
      BestGrid best;
      for (std::size_t task = 0; task < plan.passes.size(); ++task)
        search.improve(best, points, {labels, strata.count}, plan, task);
      return 1 - best.score;
    };
  });
  return result;
}

}  // namespace condep::mic
