// How the shuffle sampler holds a stratum in memory.
#pragma once
#include <algorithm>
#include <tuple>
#include <utility>

#include "tables/margins.hpp"

namespace condep::independence::shuffle {

using Word = std::uint32_t;
using Short = std::uint16_t;

inline constexpr std::size_t kMaxThresholdLevels = 20;  // With more, Fisher–Yates is faster.
inline constexpr std::uint64_t kMaxDirectKeys = 1 << 16;
inline constexpr std::size_t kMaxWideWords = 1 << 19;  // Past this, resamples come one at a time.
inline constexpr std::size_t kRowsAtOnce = 128;        // Small groups are dealt together.
inline constexpr std::size_t kMostRanked = 64;         // Larger groups are faster with counters.

// Memory that one thread reuses from stratum to stratum.
struct Scratch {
  std::vector<Word> labels, counters;
  std::tuple<std::vector<Short>, std::vector<Word>> keys, urns, items;
  std::vector<std::uint64_t> slots;
  std::vector<double> gains;  // What N log N gains from N to N + 1.
};

template <class T>
void grow(std::vector<T>& values, std::size_t size) {
  if (values.size() < size) values.resize(size);
}

// Whether every count and key of a stratum fits 16 bits, with a sign for the counts.
inline bool fits_shorts(const Stratum& stratum) {
  std::size_t most_levels = 1;
  for (std::size_t j = 0; j < stratum.n_variables(); ++j)
    most_levels = std::max(most_levels, stratum.margin(j).size());
  return stratum.size() <= INT16_MAX &&
         stratum.n_cells() <= static_cast<double>(kMaxDirectKeys * most_levels);
}

// The variable with most levels stays in place, and so sorts the rows into groups.
// The levels that the others deal to a row are packed into one or more words.
struct Layout {
  struct Dealt {
    std::span<const Count> margin;
    std::size_t word, urn;
    Word stride;
  };
  std::span<const Count> groups;
  std::vector<Dealt> dealt;
  std::size_t n_words = 1, n_thresholds = 0, n_items = 0, most_levels = 0;
  std::uint64_t range = 1;  // Of the last word.

  explicit Layout(const Stratum& stratum) : groups(stratum.margin(0)) {
    for (std::size_t j = 1; j < stratum.n_variables(); ++j) {
      auto margin = stratum.margin(j);
      if (margin.size() > groups.size()) std::swap(margin, groups);
      if (range * margin.size() > UINT32_MAX) ++n_words, range = 1;
      const bool by_items = margin.size() > kMaxThresholdLevels;
      std::size_t& urn = by_items ? n_items : n_thresholds;
      dealt.push_back({margin, n_words - 1, urn, static_cast<Word>(range)});
      urn += by_items ? static_cast<std::size_t>(stratum.size()) : margin.size() - 1;
      range *= margin.size();
      most_levels = std::max(most_levels, margin.size());
    }
  }

  [[nodiscard]] std::size_t largest_group() const { return static_cast<std::size_t>(groups[0]); }
  [[nodiscard]] std::size_t most_rows() const { return std::max(largest_group(), kRowsAtOnce); }
  [[nodiscard]] bool hashed() const {
    return n_words > 1 || range > std::max<std::uint64_t>(kMaxDirectKeys, 4 * largest_group());
  }
  [[nodiscard]] bool wide() const {
    return most_levels <= UINT16_MAX &&
           n_words * largest_group() + n_thresholds + n_items <= kMaxWideWords;
  }
};

}  // namespace condep::independence::shuffle
