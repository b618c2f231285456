#pragma once

#include "independence/screen/deviance.hpp"
#include "runtime/vector.hpp"

namespace condep::interaction::screen {

using namespace independence::screen;

// One stratum of a pair and a target in each lane. `Levels` is that of both columns and `Layers`
// that of the target, or 0 for any.
template <std::size_t Levels, std::size_t Layers>
struct Cubes {
  const LaneTables& tables;
  std::size_t first_group, n_groups;
  LaneFloats* scratch;

  CONDEP_INLINE std::size_t n_rows() const { return Levels ? Levels : tables.axes[0].n_levels; }
  CONDEP_INLINE std::size_t n_columns() const { return Levels ? Levels : tables.axes[1].n_levels; }
  CONDEP_INLINE std::size_t n_layers() const { return Layers ? Layers : n_groups; }
  CONDEP_INLINE const LaneWords* layers_of(std::size_t row, std::size_t column) const {
    return tables.counts.data() + first_group + tables.cells[row * n_columns() + column];
  }

  // Any model without interaction bounds the fitted one's G. This one gives the target, in each
  // cell of the pair, the odds of naive Bayes: Kirkwood's superposition, normalised cell by cell.
  template <bool Logs>
  CONDEP_INLINE void add(Deviance<Logs>& deviance, LaneFloats& df) const {
    const std::size_t n_levels = n_rows() + n_columns();
    LaneFloats* const margins = scratch;
    LaneWords least;
    CONDEP_EACH_LANE(lane) least[lane] = 1;
    for (std::size_t y = 0; y < n_layers(); ++y) {
      LaneFloats *const rows = margins + y * n_levels, *const columns = rows + n_rows();
      LaneFloats size{};
      clear(columns, n_columns());
      for (std::size_t a = 0; a < n_rows(); ++a) {
        LaneFloats row{};
        for (std::size_t b = 0; b < n_columns(); ++b) {
          const LaneWords& cell = layers_of(a, b)[y];
          CONDEP_EACH_LANE(lane) {
            const float count = as_float(cell[lane]);
            row[lane] += count, columns[b][lane] += count;
            least[lane] = cell[lane] < least[lane] ? cell[lane] : least[lane];
          }
        }
        CONDEP_EACH_LANE(lane) size[lane] += rows[a][lane] = row[lane];
      }
      CONDEP_EACH_LANE(lane) size[lane] = 1 / at_least(size[lane], 1);
      for (std::size_t a = 0; a < n_rows(); ++a) CONDEP_EACH_LANE(lane) rows[a][lane] *= size[lane];
    }

    for (std::size_t a = 0; a < n_rows(); ++a) {
      for (std::size_t b = 0; b < n_columns(); ++b) {
        const LaneWords* const cell = layers_of(a, b);
        const LaneFloats *const row = margins + a, *const column = margins + n_rows() + b;
        LaneFloats size{}, weight{};
        for (std::size_t y = 0; y < n_layers(); ++y) {
          CONDEP_EACH_LANE(lane) {
            size[lane] += as_float(cell[y][lane]);
            weight[lane] += row[y * n_levels][lane] * column[y * n_levels][lane];
          }
        }
        CONDEP_EACH_LANE(lane) size[lane] /= at_least(weight[lane], kTiny);
        for (std::size_t y = 0; y < n_layers(); ++y) {
          CONDEP_EACH_LANE(lane) {
            const float own = row[y * n_levels][lane] * column[y * n_levels][lane];
            deviance.add(lane, as_float(cell[y][lane]), size[lane] * own);
          }
        }
      }
    }

    std::uint32_t all_occupied = 1;
    CONDEP_EACH_LANE(lane) all_occupied &= least[lane];
    if (!all_occupied) return add_least_df(df);
    const auto full = static_cast<float>((n_rows() - 1) * (n_columns() - 1) * (n_layers() - 1));
    CONDEP_EACH_LANE(lane) df[lane] += full;
  }

  // A pair of levels with k occupied cells has k − 1 log odds. The df is at least their number,
  // less the main effects of the levels that have any.
  CONDEP_INLINE void add_least_df(LaneFloats& df) const {
    LaneFloats* const used = scratch;
    LaneFloats odds{}, effects{};
    clear(used, n_rows() + n_columns());
    for (std::size_t a = 0; a < n_rows(); ++a) {
      for (std::size_t b = 0; b < n_columns(); ++b) {
        const LaneWords* const cell = layers_of(a, b);
        LaneFloats occupied{};
        for (std::size_t y = 0; y < n_layers(); ++y)
          CONDEP_EACH_LANE(lane) occupied[lane] += one_if(cell[y][lane] > 0);
        LaneFloats &row = used[a], &column = used[n_rows() + b];
        CONDEP_EACH_LANE(lane) {
          const float own = at_least(occupied[lane] - 1, 0);
          odds[lane] += own, row[lane] += own, column[lane] += own;
        }
      }
    }
    for (std::size_t i = 0; i < n_rows() + n_columns(); ++i)
      CONDEP_EACH_LANE(lane) effects[lane] += one_if(used[i][lane] > 0);
    const auto contrasts = static_cast<float>(n_layers() - 1);
    CONDEP_EACH_LANE(lane)
    df[lane] += at_least(odds[lane] - contrasts * at_least(effects[lane] - 1, 0), 0);
  }
};

// What Cubes::add gives for two layers and few levels, as in a study of cases and controls. The
// loop over lanes is outermost, so that a table stays in registers.
template <std::size_t Levels, bool Logs>
CONDEP_INLINE void add_two_layers(const LaneTables& tables, std::size_t first_group,
                                  Deviance<Logs>& deviance, LaneFloats& df) {
  constexpr std::size_t kCells = Levels * Levels;
  const LaneWords* cells[kCells];
  CONDEP_UNROLL_FULLY
  for (std::size_t i = 0; i < kCells; ++i) cells[i] = &tables.counts[first_group + tables.cells[i]];
  CONDEP_EACH_LANE(lane) {
    // Rows and then columns. `used` counts the cells that hold both layers.
    std::int32_t margins[2][2 * Levels] = {}, used[2 * Levels] = {}, sizes[2] = {};
    CONDEP_UNROLL_FULLY
    for (std::size_t i = 0; i < kCells; ++i) {
      const auto first = static_cast<std::int32_t>(cells[i][0][lane]);
      const auto second = static_cast<std::int32_t>(cells[i][1][lane]);
      const std::size_t a = i / Levels, b = Levels + i % Levels;
      const std::int32_t has_odds = lesser(lesser(first, second), 1);
      margins[0][a] += first, margins[1][a] += second, used[a] += has_odds;
      margins[0][b] += first, margins[1][b] += second, used[b] += has_odds;
    }
    std::int32_t odds = 0, effects = 0;
    CONDEP_UNROLL_FULLY
    for (std::size_t a = 0; a < Levels; ++a) {
      sizes[0] += margins[0][a], sizes[1] += margins[1][a], odds += used[a];
      effects += lesser(used[a], 1) + lesser(used[Levels + a], 1);
    }
    df[lane] += at_least(static_cast<float>(odds - effects + lesser(effects, 1)), 0);

    const float ratio =
        at_least(static_cast<float>(sizes[0]), 1) / at_least(static_cast<float>(sizes[1]), 1);
    CONDEP_UNROLL_FULLY
    for (std::size_t i = 0; i < kCells; ++i) {
      const std::size_t a = i / Levels, b = Levels + i % Levels;
      const float first = as_float(cells[i][0][lane]), second = as_float(cells[i][1][lane]);
      const float own = static_cast<float>(margins[0][a]) * static_cast<float>(margins[0][b]);
      const float other =
          static_cast<float>(margins[1][a]) * ratio * static_cast<float>(margins[1][b]);
      const float scale = (first + second) / at_least(own + other, kTiny);
      deviance.add(lane, first, scale * own);
      deviance.add(lane, second, scale * other);
    }
  }
}

}  // namespace condep::interaction::screen
