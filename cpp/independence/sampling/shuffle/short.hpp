// What the shuffle sampler can do where all its numbers fit 16 bits, so that one vector of AVX2
// holds every lane.
#pragma once
#include "independence/sampling/shuffle/layout.hpp"
#include "runtime/random.hpp"

namespace condep::independence::shuffle {

// picks[row][lane] is exactly uniform on [0, bound − row). This is Lemire's product of a bound and
// 32 random bits, in halves.
CONDEP_INLINE void pick_shorts(WideRandom& random, Short bound, std::size_t n_rows,
                               Short* __restrict picks) {
  alignas(64) std::uint64_t words[kMaxBlock / 2];
  random.fill(words, n_rows * kLanes / 2);
  const auto half = [&words](std::size_t row, std::size_t which, std::size_t lane) CONDEP_KERNEL {
    Short value;
    std::memcpy(&value,
                reinterpret_cast<const char*>(words) + 2 * ((2 * row + which) * kLanes + lane), 2);
    return value;
  };
  Short least[kLanes];
  CONDEP_EACH_LANE(lane) least[lane] = 1;
  Short bounds[kLanes];
  CONDEP_EACH_LANE(lane) bounds[lane] = bound;
  for (std::size_t row = 0; row < n_rows; ++row) {
    CONDEP_EACH_LANE(lane) {
      const Short own = bounds[lane]--, high = half(row, 0, lane), low = half(row, 1, lane);
      const auto carried = static_cast<Short>(Word{low} * own >> 16);
      const auto middle = static_cast<Short>(Word{high} * own + carried);
      picks[row * kLanes + lane] =
          static_cast<Short>(static_cast<Short>(Word{high} * own >> 16) + (middle < carried));
      least[lane] = lesser(least[lane], middle);
    }
  }
  Short is_sure = 1;
  CONDEP_EACH_LANE(lane) is_sure &= least[lane];
  if (is_sure) return;
  for (std::size_t i = 0; i < n_rows * kLanes; ++i) {
    const std::size_t row = i / kLanes, lane = i % kLanes;
    const auto own = static_cast<Word>(bound - row);
    const Word rest = (Word{half(row, 0, lane)} << 16 | half(row, 1, lane)) * own;
    if (rest < own && rest < (0u - own) % own) picks[i] = static_cast<Short>(random.below(own));
  }
}

// Counts the cells of small groups by comparing their rows, which unlike counters can be
// vectorised. A row's rank is the number of earlier rows in its cell, and says what N log N gains.
class RankCounter {
 public:
  CONDEP_INLINE void add_group(const Short* keys, std::size_t n_rows) {
    alignas(32) Short ranks[kMostRanked * kLanes], highest[kLanes] = {};
    if (n_rows % 2 == 0) rank_rows<1>(keys, 1, ranks, highest);
    for (std::size_t row = 2 - n_rows % 2; row < n_rows; row += 2)
      rank_rows<2>(keys, row, ranks, highest);
    Short most = 0;
    CONDEP_EACH_LANE(lane) most = most > highest[lane] ? most : highest[lane];
    for (; most_ < most; ++most_) CONDEP_EACH_LANE(lane) n_of_rank_[most_ + 1][lane] = 0;
    for (Short rank = 1; rank <= most; ++rank) {
      alignas(32) Short found[kLanes] = {};
      for (const Short* row = ranks + rank * kLanes; row < ranks + n_rows * kLanes; row += kLanes)
        CONDEP_EACH_LANE(lane) found[lane] += row[lane] == rank;
      CONDEP_EACH_LANE(lane) n_of_rank_[rank][lane] += found[lane];
    }
  }

  // Adds each lane's 2 Σ N log N over the groups so far, and starts again.
  CONDEP_INLINE void finish(const double* x_log_x, double* statistics) {
    for (; most_ > 0; --most_) {
      const double gain = 2 * (x_log_x[most_ + 1] - x_log_x[most_]);
      CONDEP_EACH_LANE(lane) statistics[lane] += gain * n_of_rank_[most_][lane];
    }
  }

 private:
  template <std::size_t Several>
  static CONDEP_INLINE void rank_rows(const Short* keys, std::size_t first, Short* ranks,
                                      Short* highest) {
    alignas(32) Short own[Several][kLanes] = {};
    const Short* const rows = keys + first * kLanes;
    for (const Short* other = keys; other < rows; other += kLanes)
      for (std::size_t k = 0; k < Several; ++k)
        CONDEP_EACH_LANE(lane) own[k][lane] += rows[k * kLanes + lane] == other[lane];
    if constexpr (Several == 2)
      CONDEP_EACH_LANE(lane) own[1][lane] += rows[kLanes + lane] == rows[lane];
    for (std::size_t k = 0; k < Several; ++k) {
      CONDEP_EACH_LANE(lane) {
        ranks[(first + k) * kLanes + lane] = own[k][lane];
        highest[lane] = highest[lane] > own[k][lane] ? highest[lane] : own[k][lane];
      }
    }
  }

  Short most_ = 0;
  alignas(32) Short n_of_rank_[kMostRanked][kLanes];
};

}  // namespace condep::independence::shuffle
