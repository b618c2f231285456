#include "scan/scores.hpp"

#include <algorithm>
#include <bit>

#include "scan/scores/cubes.hpp"
#include "scan/scores/layer.hpp"

namespace condep {
namespace {

using namespace scores;

// What rounding can take from a sum of N log(N/E): for each row, and in proportion to the sum.
constexpr float kErrorPerRow = 1e-6f, kRelativeError = 1e-4f;

CONDEP_INLINE void summarise(LaneScores& out) {
  std::int32_t highest = 0, fewest = INT32_MAX;
  CONDEP_EACH_LANE(lane) {
    highest = std::max(highest, std::bit_cast<std::int32_t>(out.score[lane]));
    fewest = std::min(fewest, std::bit_cast<std::int32_t>(out.df[lane]));
  }
  out.highest_score = std::bit_cast<float>(highest), out.fewest_df = std::bit_cast<float>(fewest);
}

struct Task {
  const LaneTables& tables;
  const RowGroups& groups;
  bool is_interaction, uses_envelope;
  float error;
  LaneFloats* scratch;
};

// Returns whether some count is so far above its expectation that only logarithms are tight.
template <std::size_t Size, std::size_t Levels, bool Logs>
bool score_statistic(const Task& task, LaneScores& out) {
  bool needs_logs = false;
  vectorised([&]() CONDEP_KERNEL {
    const auto [tables, groups, is_interaction, uses_envelope, error, memory] = task;
    Deviance<Logs> deviance;
    LaneFloats df{}, shift{};
    LaneFloats* scratch = memory;
    if (Size == 2 && is_interaction) {
      for (std::size_t s = 0; s + 1 < groups.first_group.size(); ++s) {
        const std::size_t first = groups.first_group[s], layers = groups.first_group[s + 1] - first;
        if (layers == 2)
          Cubes<Levels, 2>{tables, first, 2, scratch}.add(deviance, df);
        else if (layers == 4)
          Cubes<Levels, 4>{tables, first, 4, scratch}.add(deviance, df);
        else if (layers > 2)
          Cubes<Levels, 0>{tables, first, layers, scratch}.add(deviance, df);
      }
    } else {
      Layer<Size, Levels> layer(tables, scratch);
      for (std::size_t group = 0; group < groups.n_groups(); ++group) {
        layer.load(group, group + 1);
        layer.add_statistic(deviance);
        if (uses_envelope)
          layer.add_envelope(df, shift);
        else
          layer.add_df(df);
      }
    }
    CONDEP_EACH_LANE(lane) {
      out.shift[lane] = at_least(shift[lane] - at_least(1 - df[lane], 0), 0);
      out.score[lane] = deviance.sum[lane] * (1 + kRelativeError) + error - out.shift[lane];
      out.df[lane] = at_least(df[lane], 1);
    }
    needs_logs = deviance.needs_logs();
    summarise(out);
  });
  return needs_logs;
}

template <bool Logs>
bool score_any_shape(const Task& task, LaneScores& out) {
  const std::size_t size = task.tables.axes.size(), levels = task.tables.common_levels;
  if (size == 2 && levels == 2) return score_statistic<2, 2, Logs>(task, out);
  if (size == 2 && levels == 3) return score_statistic<2, 3, Logs>(task, out);
  if (size == 2) return score_statistic<2, 0, Logs>(task, out);
  if (size == 3 && levels == 2) return score_statistic<3, 2, Logs>(task, out);
  return score_statistic<0, 0, Logs>(task, out);
}

// Interaction information is the difference of two statistics of independence.
CONDEP_INLINE void score_measure(Task task, bool is_distance, LaneScores& out) {
  Layer<2, 0> layer(task.tables, task.scratch);
  Deviance<true> plain, given;
  LaneFloats plain_entropies[2]{}, given_entropies[2]{};
  const auto& first_group = task.groups.first_group;
  for (std::size_t s = 0; s + 1 < first_group.size(); ++s) {
    for (std::size_t group = first_group[s]; group < first_group[s + 1]; ++group) {
      layer.load(group, group + 1);
      layer.add_statistic(given);
      if (is_distance) layer.add_entropies(given_entropies);
    }
    layer.load(first_group[s], first_group[s + 1]);
    layer.add_statistic(plain);
    if (is_distance) layer.add_entropies(plain_entropies);
  }
  constexpr float kUp = 1 + kRelativeError, kDown = 1 - kRelativeError;
  const float error = task.error;
  CONDEP_EACH_LANE(lane) {
    const float most = given.sum[lane] * kUp + error, least = plain.sum[lane] * kDown - error;
    const float given_scale =
        at_least(given_entropies[0][lane], given_entropies[1][lane]) * kDown - error;
    const float plain_scale =
        at_least(plain_entropies[0][lane], plain_entropies[1][lane]) * kUp + error;
    // The first share is capped at 1, which is also its value for 0/0.
    const float shares = most / at_least(given_scale, most) - at_least(least, 0) / plain_scale;
    out.score[lane] = is_distance ? shares + kErrorPerRow : (most - least) / 2;
    out.df[lane] = out.shift[lane] = 0;
  }
  summarise(out);
}

}  // namespace

void LaneScorer::score(const LaneTables& tables, LaneScores& out) {
  const std::size_t n_levels = tables.levels.back() + 1, size = tables.axes.size();
  const std::size_t room = tables.cells.size() + (groups_.n_groups() + 2) * n_levels;
  if (scratch_.size() < room) scratch_.resize(room);
  const float error =
      2 * kErrorPerRow * static_cast<float>(groups_.group_of_row.size() * ((size + 3) / 4));
  const Task task{tables,         groups_, score_ == Score::interaction,
                  uses_envelope_, error,   scratch_.data()};
  if (score_ == Score::information || score_ == Score::distance)
    return vectorised([&]() CONDEP_KERNEL { score_measure(task, score_ == Score::distance, out); });
  // Neighbouring tables tend to be alike, so the last one says which form to try.
  if (needs_logs_ || score_any_shape<false>(task, out))
    needs_logs_ = score_any_shape<true>(task, out);
}

}  // namespace condep
