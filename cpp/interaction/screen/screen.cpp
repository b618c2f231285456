#include "interaction/screen/screen.hpp"

#include "independence/screen/layer.hpp"
#include "interaction/screen/cubes.hpp"

namespace condep::interaction {
namespace {

using namespace screen;

template <std::size_t Levels, bool Logs>
bool score(const LaneTables& tables, LaneFloats* scratch, LaneScores& out) {
  bool needs_logs = false;
  vectorised([&]() CONDEP_KERNEL {
    Deviance<Logs> deviance;
    LaneFloats df{};
    const auto& first_group = tables.groups.first_group;
    for (std::size_t s = 0; s + 1 < first_group.size(); ++s) {
      const std::size_t first = first_group[s], layers = first_group[s + 1] - first;
      if (layers == 2) {
        if constexpr (Levels > 0)
          add_two_layers<Levels>(tables, first, deviance, df);
        else
          Cubes<Levels, 2>{tables, first, 2, scratch}.add(deviance, df);
      } else if (layers == 4) {
        Cubes<Levels, 4>{tables, first, 4, scratch}.add(deviance, df);
      } else if (layers > 2) {
        Cubes<Levels, 0>{tables, first, layers, scratch}.add(deviance, df);
      }
    }
    needs_logs = deviance.write(df, {}, rounding_error(tables), out);
  });
  return needs_logs;
}

// Interaction information is the difference of two statistics of independence.
CONDEP_INLINE void score_measure(const LaneTables& tables, LaneFloats* scratch, bool is_distance,
                                 LaneScores& out) {
  Layer<2, 0> layer(tables, scratch);
  Deviance<true> plain, given;
  LaneFloats plain_entropies[2]{}, given_entropies[2]{};
  const auto& first_group = tables.groups.first_group;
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
  const float error = rounding_error(tables);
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
  out.summarise();
}

}  // namespace

scan::Screen statistic_screen(const scan::SetColumns& columns, unsigned workers) {
  const auto any_shape = [](const LaneTables& tables, LaneFloats* scratch, auto logs, auto& out) {
    if (tables.common_levels == 2) return score<2, logs>(tables, scratch, out);
    if (tables.common_levels == 3) return score<3, logs>(tables, scratch, out);
    return score<0, logs>(tables, scratch, out);
  };
  return scan::counting_screen(columns, workers, deviance_scorer(any_shape));
}

scan::Screen measure_screen(const scan::SetColumns& columns, bool is_distance, unsigned workers) {
  const auto with_logs = [=](const LaneTables& tables, LaneFloats* scratch, auto, LaneScores& out) {
    vectorised([&]() CONDEP_KERNEL { score_measure(tables, scratch, is_distance, out); });
    return false;
  };
  return scan::counting_screen(columns, workers, deviance_scorer(with_logs));
}

}  // namespace condep::interaction
