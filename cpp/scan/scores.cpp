#include "scan/scores.hpp"

#include <algorithm>
#include <bit>

#include "scan/envelope.hpp"

// Lets a table of known shape stay in registers.
#ifdef __GNUC__
#define CONDEP_UNROLL _Pragma("GCC unroll 9")
#else
#define CONDEP_UNROLL
#endif

namespace condep {
namespace {

// What rounding can take from a sum of N log(N/E): for each row, and in proportion to the sum.
constexpr float kErrorPerRow = 1e-6f, kRelativeError = 1e-4f;
constexpr float kTiny = 1e-37f;

// log x within 2e-7 of itself. It is finite at 0, so that 0 log 0 is 0.
CONDEP_INLINE float quick_log(float x) {
  const auto bits = std::bit_cast<std::int32_t>(x);
  const std::int32_t exponent = (bits - 0x3f3504f3) >> 23;  // Leaves a factor within √2 of 1.
  const float factor = std::bit_cast<float>(bits - exponent * (1 << 23));
  const float z = (factor - 1) / (factor + 1), w = z * z;
  return static_cast<float>(exponent) * 0.69314718f +
         z * (2 + w * (0.66666667f + w * (0.4f + w * 0.29f)));
}

// One of the two must not be negative. Their bits are then in the same order, and compare faster.
CONDEP_INLINE float at_least(float x, float least) {
  const auto a = std::bit_cast<std::int32_t>(x), b = std::bit_cast<std::int32_t>(least);
  return std::bit_cast<float>(a > b ? a : b);
}
CONDEP_INLINE float one_if(bool condition) { return condition ? 1.0f : 0.0f; }
CONDEP_INLINE float as_float(std::uint32_t count) {
  return static_cast<float>(static_cast<std::int32_t>(count));
}

// G as a sum over cells. Without `Logs` it is an upper bound at a third of the cost, from
// log r ≤ (r − 1)(r + 5)/(4r + 2), which is within 10% while no count is thrice its expectation.
template <bool Logs>
struct Deviance {
  LaneFloats sum{}, surplus{};

  CONDEP_INLINE void add(std::size_t lane, float count, float expected) {
    const float twice = expected + expected;
    if constexpr (Logs) {
      sum[lane] += (count + count) * quick_log(count / at_least(expected, kTiny));
    } else {
      const float gap = count - expected;
      sum[lane] +=
          gap * gap * ((count + twice) / at_least(expected * (count + count + expected), kTiny));
    }
    surplus[lane] = at_least(surplus[lane], count - twice - expected);
  }

  [[nodiscard]] CONDEP_INLINE bool needs_logs() const {
    std::uint32_t any = 0;
    CONDEP_EACH_LANE(lane) any |= std::bit_cast<std::uint32_t>(surplus[lane]);
    return any != 0;
  }
};

CONDEP_INLINE void clear(LaneFloats* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) CONDEP_EACH_LANE(lane) values[i][lane] = 0;
}

// One table in each lane. `Size` is its number of axes, or 0 for any. `Levels` is that of every
// axis, or 0 for any.
template <std::size_t Size, std::size_t Levels>
class Layer {
 public:
  CONDEP_INLINE Layer(const LaneTables& tables, LaneFloats*& scratch)
      : tables_(tables),
        cells_(scratch),
        margins_(cells_ + n_cells()),
        shares_(margins_ + n_levels()) {
    scratch = shares_ + n_levels();
  }

  // Takes the sum of these groups' tables.
  CONDEP_INLINE void load(std::size_t first_group, std::size_t last_group) {
    clear(margins_, n_levels());
    CONDEP_UNROLL
    for (std::size_t cell = 0, end = n_cells(); cell < end; ++cell) {
      const LaneWords* counts = tables_.counts.data() + tables_.cells[cell];
      CONDEP_EACH_LANE(lane) cells_[cell][lane] = as_float(counts[first_group][lane]);
      for (std::size_t group = first_group + 1; group < last_group; ++group)
        CONDEP_EACH_LANE(lane) cells_[cell][lane] += as_float(counts[group][lane]);
      for (std::size_t j = 0; j < size(); ++j) {
        const std::size_t level = level_of(cell, j);
        CONDEP_EACH_LANE(lane) margins_[level][lane] += cells_[cell][lane];
      }
    }
    clear(&n_, 1);
    for (std::size_t i = 0; i < levels(0); ++i)
      CONDEP_EACH_LANE(lane) n_[lane] += margins_[i][lane];
    LaneFloats inverse;
    CONDEP_EACH_LANE(lane) inverse[lane] = 1 / at_least(n_[lane], 1);
    for (std::size_t i = levels(0); i < n_levels(); ++i)
      CONDEP_EACH_LANE(lane) shares_[i][lane] = margins_[i][lane] * inverse[lane];
  }

  // Adds G of mutual independence.
  template <bool Logs>
  CONDEP_INLINE void add_statistic(Deviance<Logs>& deviance) const {
    CONDEP_UNROLL
    for (std::size_t cell = 0, end = n_cells(); cell < end; ++cell) {
      LaneFloats expected;
      find_expected(cell, expected);
      CONDEP_EACH_LANE(lane) deviance.add(lane, cells_[cell][lane], expected[lane]);
    }
  }

  // Adds 2n times the entropy of each of two axes.
  CONDEP_INLINE void add_entropies(LaneFloats (&totals)[2]) const {
    for (std::size_t i = 0; i < n_levels(); ++i) {
      LaneFloats& total = totals[i >= levels(0)];
      CONDEP_EACH_LANE(lane)
      total[lane] += 2 * margins_[i][lane] * quick_log(n_[lane] / at_least(margins_[i][lane], 1));
    }
  }

  CONDEP_INLINE void add_df(LaneFloats& total) const {
    LaneFloats cells, parameters;
    CONDEP_EACH_LANE(lane) cells[lane] = parameters[lane] = 1;
    const LaneFloats* margin = margins_;
    for (std::size_t j = 0; j < size(); ++j) {
      LaneFloats seen{};
      for (std::size_t i = 0; i < levels(j); ++i, ++margin)
        CONDEP_EACH_LANE(lane) seen[lane] += one_if((*margin)[lane] > 0);
      CONDEP_EACH_LANE(lane) {
        cells[lane] *= seen[lane];
        parameters[lane] += at_least(seen[lane] - 1, 0);
      }
    }
    CONDEP_EACH_LANE(lane) total[lane] += at_least(cells[lane] - parameters[lane], 0);
  }

  CONDEP_INLINE void add_envelope(LaneFloats& total_df, LaneFloats& total_shift) const {
    LaneFloats df{}, shift{};
    for (std::size_t cell = 0; cell < n_cells(); ++cell) {
      LaneFloats expected;
      find_expected(cell, expected);
      CONDEP_EACH_LANE(lane) add_to_envelope(expected[lane], 1.0f, df[lane], shift[lane]);
    }
    for (std::size_t i = 0; i < n_levels(); ++i)
      CONDEP_EACH_LANE(lane) add_to_envelope(margins_[i][lane], -1.0f, df[lane], shift[lane]);
    const auto repeats = static_cast<float>(size() - 1);
    CONDEP_EACH_LANE(lane) {
      add_to_envelope(n_[lane], repeats, df[lane], shift[lane]);
      total_df[lane] += at_least(df[lane], 0), total_shift[lane] += at_least(shift[lane], 0);
    }
  }

 private:
  CONDEP_INLINE void find_expected(std::size_t cell, LaneFloats& expected) const {
    const LaneFloats &first = margins_[level_of(cell, 0)], &second = shares_[level_of(cell, 1)];
    CONDEP_EACH_LANE(lane) expected[lane] = first[lane] * second[lane];
    for (std::size_t j = 2; j < size(); ++j) {
      const LaneFloats& share = shares_[level_of(cell, j)];
      CONDEP_EACH_LANE(lane) expected[lane] *= share[lane];
    }
  }

  static_assert(Size <= 3);
  static constexpr std::size_t kCells = Levels * Levels * (Size == 3 ? Levels : 1);

  CONDEP_INLINE std::size_t size() const { return Size ? Size : tables_.axes.size(); }
  CONDEP_INLINE std::size_t levels(std::size_t axis) const {
    return Levels ? Levels : tables_.axes[axis].n_levels;
  }
  CONDEP_INLINE std::size_t n_cells() const { return Levels ? kCells : tables_.cells.size(); }
  CONDEP_INLINE std::size_t n_levels() const {
    return Levels ? Size * Levels : tables_.levels.back() + 1;
  }
  CONDEP_INLINE std::size_t level_of(std::size_t cell, std::size_t axis) const {
    if constexpr (Levels > 0) {
      const std::size_t later = Size - 1 - axis;
      return axis * Levels + cell /
                                 (later == 0   ? 1
                                  : later == 1 ? Levels
                                               : Levels * Levels) %
                                 Levels;
    } else {
      return tables_.levels[cell * size() + axis];
    }
  }

  const LaneTables& tables_;
  LaneFloats *cells_, *margins_, *shares_;
  LaneFloats n_;
};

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
