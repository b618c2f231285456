#include "scan/scores.hpp"

#include <algorithm>
#include <bit>

namespace condep {
namespace {

constexpr float kFilled = 2;  // The count from which a cell is more than nearly empty.
// What rounding can take from a sum of N log(N/E): for each row, and in proportion to the sum.
constexpr float kErrorPerRow = 1e-6f, kRelativeError = 1e-4f;

// log x within 2e-7 of itself. It is finite at 0, so that 0 log 0 is 0.
CONDEP_INLINE float quick_log(float x) {
  const auto bits = std::bit_cast<std::int32_t>(x);
  const std::int32_t exponent = (bits - 0x3f3504f3) >> 23;  // Leaves a factor within √2 of 1.
  const float factor = std::bit_cast<float>(bits - exponent * (1 << 23));
  const float z = (factor - 1) / (factor + 1), w = z * z;
  return static_cast<float>(exponent) * 0.69314718f +
         z * (2 + w * (0.66666667f + w * (0.4f + w * 0.29f)));
}

CONDEP_INLINE float at_least(float x, float least) { return x > least ? x : least; }
CONDEP_INLINE float one_if(bool condition) { return condition ? 1.0f : 0.0f; }
CONDEP_INLINE float as_float(std::uint32_t count) {
  return static_cast<float>(static_cast<std::int32_t>(count));
}

CONDEP_INLINE void clear(LaneFloats* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) CONDEP_EACH_LANE(lane) values[i][lane] = 0;
}

// One table in each lane, over the levels of LaneTables. `Size` is its number of axes, or 0 for
// any.
template <std::size_t Size>
class Layer {
 public:
  CONDEP_INLINE Layer(const LaneTables& tables, LaneFloats*& scratch)
      : tables_(tables),
        size_(tables.axes.size()),
        n_cells_(tables.cells.size()),
        n_levels_(tables.levels.back() + 1),
        cells_(scratch),
        margins_(cells_ + n_cells_),
        inverses_(margins_ + n_levels_) {
    scratch = inverses_ + n_levels_;
  }

  CONDEP_INLINE void reset() { clear(cells_, n_cells_ + n_levels_), clear(&n_, 1); }

  CONDEP_INLINE void add_group(std::size_t group) {
    for (std::size_t cell = 0; cell < n_cells_; ++cell) {
      const LaneWords& counts = tables_.counts[tables_.cells[cell] + group];
      LaneFloats values;
      CONDEP_EACH_LANE(lane) cells_[cell][lane] += values[lane] = as_float(counts[lane]);
      for (std::size_t j = 0; j < size(); ++j) {
        LaneFloats& margin = margins_[level(cell, j)];
        CONDEP_EACH_LANE(lane) margin[lane] += values[lane];
      }
    }
    clear(&n_, 1);
    for (std::size_t i = 0; i < tables_.axes[0].n_levels; ++i)
      CONDEP_EACH_LANE(lane) n_[lane] += margins_[i][lane];
  }

  // Adds n times the multiinformation, as Σ N log(N/E).
  CONDEP_INLINE void add_information(LaneFloats& total) {
    // The first axis leaves out the factor n, so that a cell's product is 1/E.
    for (std::size_t i = 0; i < n_levels_; ++i) {
      const float share = one_if(i >= tables_.axes[0].n_levels);
      CONDEP_EACH_LANE(lane)
      inverses_[i][lane] = at_least(share * n_[lane], 1) / at_least(margins_[i][lane], 1);
    }
    for (std::size_t cell = 0; cell < n_cells_; ++cell) {
      LaneFloats ratio;
      CONDEP_EACH_LANE(lane) ratio[lane] = cells_[cell][lane];
      for (std::size_t j = 0; j < size(); ++j) {
        const LaneFloats& inverse = inverses_[level(cell, j)];
        CONDEP_EACH_LANE(lane) ratio[lane] *= inverse[lane];
      }
      CONDEP_EACH_LANE(lane) total[lane] += cells_[cell][lane] * quick_log(ratio[lane]);
    }
  }

  // Adds n times the entropy of each of two axes.
  CONDEP_INLINE void add_entropies(LaneFloats (&totals)[2]) const {
    for (std::size_t i = 0; i < n_levels_; ++i) {
      LaneFloats& total = totals[i >= tables_.axes[0].n_levels];
      CONDEP_EACH_LANE(lane)
      total[lane] += margins_[i][lane] * quick_log(n_[lane] / at_least(margins_[i][lane], 1));
    }
  }

  // Adds the cells, or the filled ones, less the parameters that independence fits to them.
  CONDEP_INLINE void add_df(bool filled_only, LaneFloats& total) const {
    const float least = filled_only ? kFilled : 1;
    LaneFloats cells, parameters;
    CONDEP_EACH_LANE(lane) cells[lane] = parameters[lane] = 1;
    const LaneFloats* margin = margins_;
    for (std::size_t j = 0; j < size(); ++j) {
      LaneFloats seen{};
      for (std::size_t i = 0; i < tables_.axes[j].n_levels; ++i, ++margin)
        CONDEP_EACH_LANE(lane) seen[lane] += one_if((*margin)[lane] >= least);
      CONDEP_EACH_LANE(lane) {
        cells[lane] *= seen[lane];
        parameters[lane] += at_least(seen[lane] - 1, 0);
      }
    }
    if (filled_only) {
      clear(&cells, 1);
      for (std::size_t cell = 0; cell < n_cells_; ++cell)
        CONDEP_EACH_LANE(lane) cells[lane] += one_if(cells_[cell][lane] >= kFilled);
    }
    CONDEP_EACH_LANE(lane) total[lane] += at_least(cells[lane] - parameters[lane], 0);
  }

 private:
  CONDEP_INLINE std::size_t size() const { return Size ? Size : size_; }
  CONDEP_INLINE std::size_t level(std::size_t cell, std::size_t axis) const {
    return tables_.levels[cell * size() + axis];
  }

  const LaneTables& tables_;
  std::size_t size_, n_cells_, n_levels_;
  LaneFloats *cells_, *margins_, *inverses_;
  LaneFloats n_;
};

template <std::size_t Size>
CONDEP_INLINE void score_independence(const LaneTables& tables, const RowGroups& groups,
                                      bool filled_only, LaneFloats* scratch, LaneScores& out) {
  Layer<Size> layer(tables, scratch);
  for (std::size_t group = 0; group < groups.n_groups(); ++group) {
    layer.reset();
    layer.add_group(group);
    layer.add_information(out.score);
    layer.add_df(filled_only, out.df);
  }
}

// Any model without interaction bounds the fitted one's G. This one gives the target, in each cell
// of the pair, the odds of naive Bayes: Kirkwood's superposition, normalised cell by cell.
// `Levels` is that of both axes, or 0 for any.
template <std::size_t Levels>
CONDEP_INLINE void score_interaction(const LaneTables& tables, std::size_t first_group,
                                     std::size_t n_layers, float least, LaneFloats* scratch,
                                     LaneScores& out) {
  const std::size_t n_rows = Levels ? Levels : tables.axes[0].n_levels;
  const std::size_t n_columns = Levels ? Levels : tables.axes[1].n_levels,
                    n_levels = n_rows + n_columns;
  LaneFloats *const margins = scratch, *const used = margins + n_layers * n_levels;
  const LaneWords* const counts = tables.counts.data() + first_group;
  const std::uint32_t* const cells = tables.cells.data();

  for (std::size_t y = 0; y < n_layers; ++y) {
    LaneFloats *const rows = margins + y * n_levels, *const columns = rows + n_rows;
    LaneFloats size{};
    clear(columns, n_columns);
    for (std::size_t a = 0; a < n_rows; ++a) {
      LaneFloats row{};
      for (std::size_t b = 0; b < n_columns; ++b) {
        const LaneWords& cell = counts[cells[a * n_columns + b] + y];
        CONDEP_EACH_LANE(lane)
        row[lane] += as_float(cell[lane]), columns[b][lane] += as_float(cell[lane]);
      }
      CONDEP_EACH_LANE(lane) size[lane] += rows[a][lane] = row[lane];
    }
    for (std::size_t a = 0; a < n_rows; ++a)
      CONDEP_EACH_LANE(lane) rows[a][lane] /= at_least(size[lane], 1);
  }

  // A pair of levels with k counted cells has k − 1 log odds. The df is at least their number, less
  // the main effects of the levels that have any.
  LaneFloats sum{}, odds{};
  clear(used, n_levels);
  for (std::size_t a = 0; a < n_rows; ++a) {
    for (std::size_t b = 0; b < n_columns; ++b) {
      const LaneWords* const cell = counts + cells[a * n_columns + b];
      LaneFloats size{}, weight{}, counted{};
      for (std::size_t y = 0; y < n_layers; ++y) {
        const LaneFloats &row = margins[y * n_levels + a],
                         &column = margins[y * n_levels + n_rows + b];
        CONDEP_EACH_LANE(lane) {
          size[lane] += as_float(cell[y][lane]);
          weight[lane] += row[lane] * column[lane];
          counted[lane] += one_if(as_float(cell[y][lane]) >= least);
        }
      }
      for (std::size_t y = 0; y < n_layers; ++y) {
        const LaneFloats &row = margins[y * n_levels + a],
                         &column = margins[y * n_levels + n_rows + b];
        CONDEP_EACH_LANE(lane) {
          const float count = as_float(cell[y][lane]);
          sum[lane] += count * quick_log(count * weight[lane] /
                                         at_least(size[lane] * (row[lane] * column[lane]), 1e-15f));
        }
      }
      CONDEP_EACH_LANE(lane) {
        const float own = at_least(counted[lane] - 1, 0);
        odds[lane] += own, used[a][lane] += own, used[n_rows + b][lane] += own;
      }
    }
  }
  LaneFloats effects{};
  for (std::size_t i = 0; i < n_levels; ++i)
    CONDEP_EACH_LANE(lane) effects[lane] += one_if(used[i][lane] > 0);
  const auto contrasts = static_cast<float>(n_layers - 1);
  CONDEP_EACH_LANE(lane) {
    out.score[lane] += sum[lane];
    out.df[lane] += at_least(odds[lane] - contrasts * at_least(effects[lane] - 1, 0), 0);
  }
}

CONDEP_INLINE void score_measure(const LaneTables& tables, const RowGroups& groups,
                                 bool is_distance, float error, LaneFloats* scratch,
                                 LaneScores& out) {
  Layer<2> layer(tables, scratch), pooled(tables, scratch);
  LaneFloats plain{}, given{}, plain_entropies[2]{}, given_entropies[2]{};
  for (std::size_t s = 0; s + 1 < groups.first_group.size(); ++s) {
    pooled.reset();
    for (std::size_t group = groups.first_group[s]; group < groups.first_group[s + 1]; ++group) {
      layer.reset();
      layer.add_group(group);
      pooled.add_group(group);
      layer.add_information(given);
      if (is_distance) layer.add_entropies(given_entropies);
    }
    pooled.add_information(plain);
    if (is_distance) pooled.add_entropies(plain_entropies);
  }
  constexpr float kUp = 1 + kRelativeError, kDown = 1 - kRelativeError;
  CONDEP_EACH_LANE(lane) {
    const float most = given[lane] * kUp + error, least = plain[lane] * kDown - error;
    const float given_scale =
        at_least(given_entropies[0][lane], given_entropies[1][lane]) * kDown - error;
    const float plain_scale =
        at_least(plain_entropies[0][lane], plain_entropies[1][lane]) * kUp + error;
    // The first share is capped at 1, which is also its value for 0/0.
    const float shares =
        most / at_least(given_scale, most) - at_least(least, 0) / plain_scale + kErrorPerRow;
    out.score[lane] = is_distance ? shares : most - least;
  }
}

}  // namespace

void LaneScorer::score(const LaneTables& tables, LaneScores& out) {
  const std::size_t n_levels = tables.levels.back() + 1, size = tables.axes.size();
  const std::size_t room = 2 * tables.cells.size() + (groups_.n_groups() + 4) * n_levels;
  if (scratch_.size() < room) scratch_.resize(room);
  LaneFloats* const scratch = scratch_.data();
  const float error =
      kErrorPerRow * static_cast<float>(groups_.group_of_row.size() * ((size + 3) / 4));

  vectorised([&]() CONDEP_KERNEL {
    clear(&out.score, 1), clear(&out.df, 1);
    if (score_ == Score::information || score_ == Score::distance)
      return score_measure(tables, groups_, score_ == Score::distance, error, scratch, out);
    if (score_ == Score::interaction) {
      const std::size_t levels = 2 * tables.axes[0].n_levels == n_levels ? n_levels / 2 : 0;
      const float least = filled_only_ ? kFilled : 1;
      for (std::size_t s = 0; s + 1 < groups_.first_group.size(); ++s) {
        const std::size_t first = groups_.first_group[s],
                          n_layers = groups_.first_group[s + 1] - first;
        if (n_layers < 2) continue;
        if (levels == 2)
          score_interaction<2>(tables, first, n_layers, least, scratch, out);
        else if (levels == 3)
          score_interaction<3>(tables, first, n_layers, least, scratch, out);
        else
          score_interaction<0>(tables, first, n_layers, least, scratch, out);
      }
    } else if (size == 2) {
      score_independence<2>(tables, groups_, filled_only_, scratch, out);
    } else if (size == 3) {
      score_independence<3>(tables, groups_, filled_only_, scratch, out);
    } else {
      score_independence<0>(tables, groups_, filled_only_, scratch, out);
    }
    CONDEP_EACH_LANE(lane) {
      out.score[lane] = 2 * (out.score[lane] * (1 + kRelativeError) + error);
      out.df[lane] = at_least(out.df[lane], 1);
    }
  });
}

}  // namespace condep
