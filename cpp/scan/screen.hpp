#pragma once
#include <algorithm>
#include <functional>

#include "scan/counter.hpp"

namespace condep::scan {

// For each set of a block, a score that is at least the true one. A statistic that is compared with
// χ² comes less a shift, and with a df that is at most the true one. Any other has 0 for both.
struct LaneScores {
  LaneFloats score, df, shift;
  float highest_score, fewest_df;  // Bounds for all lanes at once.

  CONDEP_INLINE void summarise() {
    std::int32_t highest = 0, fewest = INT32_MAX;
    CONDEP_EACH_LANE(lane) {
      highest = std::max(highest, std::bit_cast<std::int32_t>(score[lane]));
      fewest = std::min(fewest, std::bit_cast<std::int32_t>(df[lane]));
    }
    highest_score = std::bit_cast<float>(highest), fewest_df = std::bit_cast<float>(fewest);
  }
};

// The columns of a scan of all sets of one size.
struct SetColumns {
  std::span<const Column> placed, given;  // The tested ones are in the order of their places.
  const Column* target;                   // May be null.
  std::span<const Count> weights;
  std::size_t set_size;
};

// Rules out tests a block at a time, far more cheaply than testing them. The default rules out
// none.
struct Screen {
  // Scores a prefix with a block of partners, or returns false to have them all tested.
  // Each thread runs a copy of its own.
  std::function<bool(std::span<const std::uint32_t> prefix, std::size_t block, LaneScores&)> score;
  // For each place. A set with a column that is not covered is always tested.
  std::vector<std::uint8_t> covers;
  // Whether it wants a prefix with each block of a tile in turn, and not a block with each prefix.
  bool goes_by_prefix = false;
};

// Counts the tables of a prefix with a block of partners, or returns null to have them all tested.
// Each thread runs a copy of its own.
using Counter =
    std::function<const LaneTables*(std::span<const std::uint32_t> prefix, std::size_t block)>;

// The fastest counter for these columns, if any suits them. Sets all of `screen` but its score.
[[nodiscard]] Counter make_counter(const SetColumns& columns, unsigned workers, Screen& screen);

// The screen of a statistic of contingency tables: `scorer(tables, prefix, block, scores)` scores a
// block of them, or returns false.
template <class Scorer>
[[nodiscard]] Screen counting_screen(const SetColumns& columns, unsigned workers, Scorer scorer) {
  Screen screen;
  if (Counter count = make_counter(columns, workers, screen))
    screen.score = [count, scorer](auto prefix, std::size_t block, LaneScores& scores) mutable {
      const LaneTables* tables = count(prefix, block);
      return tables && scorer(*tables, prefix, block, scores);
    };
  return screen;
}

}  // namespace condep::scan
