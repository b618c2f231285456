#include "sampling/shuffle.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep {
namespace {

using Word = std::uint32_t;

constexpr std::size_t kMaxThresholdLevels = 20;  // With more, Fisher–Yates is faster.
constexpr std::uint64_t kMaxDirectKeys = 1 << 16;
constexpr std::size_t kMaxWideWords = 1 << 19;  // Past this, resamples are drawn one at a time.
constexpr std::size_t kRowsAtOnce = 128;  // Small groups are dealt together, up to this many rows.
constexpr Count kMaxRows = 1 << 28;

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
  [[nodiscard]] bool hashed() const {
    return n_words > 1 || range > std::max<std::uint64_t>(kMaxDirectKeys, 4 * largest_group());
  }
  [[nodiscard]] bool wide() const {
    return most_levels <= UINT16_MAX &&
           n_words * largest_group() + n_thresholds + n_items <= kMaxWideWords;
  }
};

// All arrays are [row or threshold][lane], with one resample in each lane.
template <std::size_t Lanes>
class Shuffler {
  using Item =
      std::conditional_t<(Lanes > 1), std::uint16_t, Word>;  // Small, to stay in the cache.
  static constexpr std::size_t kBatch = kMaxBlock / Lanes;
  static constexpr std::size_t kTogether =
      std::min<std::size_t>(Lanes, 4);  // Lanes counted at once.

 public:
  Shuffler(const Stratum& stratum, const Layout& layout, ShuffleScratch& scratch)
      : layout_(layout),
        scratch_(scratch),
        items_(std::get<std::vector<Item>>(scratch.items)),
        size_(static_cast<Word>(stratum.size())),
        word_size_(std::max(layout.largest_group(), kRowsAtOnce) * Lanes),
        hash_size_(std::bit_ceil((Lanes > 1 ? 8 : 2) * layout.largest_group())),
        terms_(log_tables(std::min(layout.groups[0], kMaxTabulatedCount - 1)).x_log_x) {
    grow(scratch.keys, layout.n_words * word_size_);
    grow(scratch.urns, layout.n_thresholds * Lanes);
    grow(items_, layout.n_items * Lanes);
    grow(scratch.labels, layout.largest_group());
    grow(scratch.counters,
         layout.hashed() ? hash_size_ : kTogether * static_cast<std::size_t>(layout.range));
    if constexpr (Lanes > 1)
      for (std::size_t count = scratch.gains.size(); count < layout.largest_group(); ++count)
        scratch.gains.push_back(terms_[count + 1] - terms_[count]);
    if (layout.hashed()) grow(scratch.slots, hash_size_);
  }

  // Adds 2 Σ N log N of `Lanes` resamples.
  void draw(WideRandom& random, double* statistics) {
    fill_urns();
    Word left = size_;
    // Single rows add nothing, whatever they are dealt.
    const auto end = std::ranges::find(layout_.groups, 1);
    for (auto group = layout_.groups.begin(); group != end;) {
      auto n_rows = static_cast<std::size_t>(*group);
      auto last = group + 1;
      for (; last != end && n_rows + static_cast<std::size_t>(*last) <= kRowsAtOnce; ++last)
        n_rows += static_cast<std::size_t>(*last);
      for (std::size_t word = 0; word < layout_.n_words; ++word)
        std::fill_n(scratch_.keys.data() + word * word_size_, n_rows * Lanes, 0);
      vectorised([&]() CONDEP_KERNEL { deal(random, n_rows, left); });
      left -= static_cast<Word>(n_rows);
      for (const Word* keys = scratch_.keys.data(); group != last; keys += *group++ * Lanes)
        add_group(keys, static_cast<std::size_t>(*group), statistics);
    }
  }

 private:
  template <class T>
  static void grow(std::vector<T>& values, std::size_t size) {
    if (values.size() < size) values.resize(size);
  }

  void fill_urns() {
    Word* urn = scratch_.urns.data();
    Item* item = items_.data();
    for (const auto& variable : layout_.dealt) {
      const auto margin = variable.margin;
      Word cumulative = 0;
      for (std::size_t level = 0; level < margin.size(); ++level) {
        const auto count = static_cast<Word>(margin[level]);
        if (margin.size() > kMaxThresholdLevels)
          item = std::fill_n(item, count * Lanes, static_cast<Item>(level));
        else if (level + 1 < margin.size())
          urn = std::fill_n(urn, Lanes, cumulative += count);
      }
    }
  }

  CONDEP_INLINE void deal(WideRandom& shared_random, std::size_t n_rows, Word left) {
    WideRandom random = shared_random;  // A local copy can stay in registers.
    alignas(64) Word bounds[kMaxBlock], picks[kMaxBlock];
    for (std::size_t first = 0; first < n_rows; first += kBatch) {
      if ((work_ += layout_.dealt.size()) > 4096) work_ = 0, checkpoint();
      const std::size_t batch = std::min(kBatch, n_rows - first);
      const auto at_first = static_cast<std::int32_t>(left - first);
      for (std::int32_t i = 0; i < static_cast<std::int32_t>(kMaxBlock); ++i)
        bounds[i] = static_cast<Word>(std::max(at_first - i / static_cast<std::int32_t>(Lanes), 1));
      for (const auto& variable : layout_.dealt) {
        fill_below(random, bounds, picks, round_up(batch * Lanes, kLanes));
        Word* const keys = scratch_.keys.data() + variable.word * word_size_ + first * Lanes;
        if (variable.margin.size() > kMaxThresholdLevels) {
          take_items(batch, left - first, picks, items_.data() + variable.urn * Lanes,
                     variable.stride, keys);
        } else {
          Word* const urn = scratch_.urns.data() + variable.urn * Lanes;
          const Word stride = variable.stride;
          std::size_t n_left = variable.margin.size() - 1;
          for (; n_left >= 4; n_left -= 4)
            pass_thresholds<4>(batch, picks, urn + (n_left - 4) * Lanes, stride, keys);
          if (n_left == 3) pass_thresholds<3>(batch, picks, urn, stride, keys);
          if (n_left == 2) pass_thresholds<2>(batch, picks, urn, stride, keys);
          if (n_left == 1) pass_thresholds<1>(batch, picks, urn, stride, keys);
        }
      }
    }
    shared_random = random;
  }

  // A threshold counts the items left at or below one level. A row's level is told by how many
  // thresholds its pick falls under, and those are the ones that lose an item.
  template <std::size_t Several>
  static CONDEP_INLINE void pass_thresholds(std::size_t n_rows, const Word* __restrict picks,
                                            Word* __restrict thresholds, Word stride,
                                            Word* __restrict keys) {
    for (std::size_t row = 0; row < n_rows; ++row) {
      CONDEP_LANE_LOOP
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        Word key = keys[row * Lanes + lane];
        for (std::size_t k = 0; k < Several; ++k) {
          Word& threshold = thresholds[k * Lanes + lane];
          const auto gap = static_cast<std::int32_t>(picks[row * Lanes + lane] - threshold);
          const auto under = static_cast<Word>(gap >> 31);
          threshold += under;
          key += under & stride;
        }
        keys[row * Lanes + lane] = key;
      }
    }
  }

  // Fisher and Yates' step: the last item fills the place of the one that is taken.
  static CONDEP_INLINE void take_items(std::size_t n_rows, std::size_t n_items,
                                       Word* __restrict picks, Item* __restrict items, Word stride,
                                       Word* __restrict keys) {
    for (std::size_t row = 0; row < n_rows; ++row) {
      const Item* const last = items + --n_items * Lanes;
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        Word& pick = picks[row * Lanes + lane];
        pick = std::exchange((items + lane)[pick * Lanes], last[lane]);
      }
    }
    for (std::size_t i = 0; i < n_rows * Lanes; ++i) keys[i] += picks[i] * stride;
  }

  void add_group(const Word* keys, std::size_t n_rows, double* statistics) {
    if (Lanes > 1 && !layout_.hashed()) {
      for (std::size_t lane = 0; lane < Lanes; lane += kTogether)
        add_in_one_pass(keys + lane, n_rows, statistics + lane);
    } else {
      for (std::size_t lane = 0; lane < Lanes; ++lane)
        statistics[lane] += 2 * sum(keys + lane, n_rows);
    }
  }

  // Each row adds what its cell's N log N gains. Several lanes keep a repeated key from stalling.
  void add_in_one_pass(const Word* keys, std::size_t n_rows, double* statistics) {
    Word* const counters = scratch_.counters.data();
    const double* const gains = scratch_.gains.data();
    const auto range = static_cast<std::size_t>(layout_.range);
    const auto counter = [=](std::size_t row, std::size_t lane) -> Word& {
      return (counters + lane * range)[keys[row * Lanes + lane]];
    };
    double sums[kTogether] = {};
    for (std::size_t row = 0; row < n_rows; ++row)
      for (std::size_t lane = 0; lane < kTogether; ++lane)
        sums[lane] += gains[counter(row, lane)++];
    for (std::size_t lane = 0; lane < kTogether; ++lane) statistics[lane] += 2 * sums[lane];
    if (range <= 12 * n_rows) {
      std::fill_n(counters, kTogether * range, 0);
    } else {
      for (std::size_t row = 0; row < n_rows; ++row)
        for (std::size_t lane = 0; lane < kTogether; ++lane) counter(row, lane) = 0;
    }
  }

  // Σ N log N over one lane's cells.
  double sum(const Word* keys, std::size_t n_rows) {
    if (!layout_.hashed()) return sum_over(keys, n_rows);
    std::fill_n(scratch_.labels.begin(), n_rows, 0);
    for (std::size_t word = 0; word < layout_.n_words; ++word)
      if (refine_labels(keys + word * word_size_, n_rows) == n_rows) return 0;
    return sum_over(scratch_.labels.data(), n_rows);
  }

  double sum_over(const Word* keys, std::size_t n_rows) {
    Word* const counters = scratch_.counters.data();
    for (std::size_t row = 0; row < n_rows; ++row) ++counters[keys[row]];
    const auto take = [&](std::size_t row) {
      const Word count = std::exchange(counters[keys[row]], 0);
      return Lanes > 1 || count < kMaxTabulatedCount ? terms_[count] : x_log_x(count);
    };
    double even = 0, odd = n_rows % 2 ? take(n_rows - 1) : 0;
    for (std::size_t row = 0; row + 1 < n_rows; row += 2) even += take(row), odd += take(row + 1);
    return even + odd;
  }

  // Gives each distinct pair of label and key its slot in a hash table, as the new label.
  std::size_t refine_labels(const Word* keys, std::size_t n_rows) {
    if (Lanes == 1) checkpoint();
    const std::size_t size = std::min(hash_size_, std::bit_ceil(8 * n_rows));
    const int shift = 64 - std::countr_zero(size);
    std::uint64_t* const slots = scratch_.slots.data();
    std::fill_n(slots, size, 0);
    std::size_t n_distinct = 0;
    for (std::size_t row = 0; row < n_rows; ++row) {
      const std::uint64_t pair =
          (std::uint64_t{scratch_.labels[row] + 1} << 32) | keys[row * Lanes];
      std::size_t slot = pair * kGoldenGamma >> shift;
      while (slots[slot] != 0 && slots[slot] != pair) slot = (slot + 1) & (size - 1);
      n_distinct += std::exchange(slots[slot], pair) == 0;
      scratch_.labels[row] = static_cast<Word>(slot);
    }
    return n_distinct;
  }

  const Layout& layout_;
  ShuffleScratch& scratch_;
  std::vector<Item>& items_;
  Word size_;
  std::size_t word_size_, hash_size_, work_ = 0;
  const double* terms_;
};

template <std::size_t Lanes>
void draw_all(const Stratum& stratum, const Layout& layout, WideRandom& random,
              std::span<double> statistics, ShuffleScratch& scratch) {
  Shuffler<Lanes> shuffler(stratum, layout, scratch);
  const double offset = -2 * stratum.baseline();
  for (std::size_t first = 0; first < statistics.size(); first += Lanes) {
    double sums[Lanes] = {};
    shuffler.draw(random, sums);
    for (std::size_t lane = 0; lane < Lanes; ++lane)
      statistics[first + lane] += sums[lane] + offset;
  }
}

}  // namespace

void draw_by_shuffle(const Stratum& stratum, WideRandom& random, std::span<double> statistics,
                     ShuffleScratch& scratch) {
  const Layout layout(stratum);
  if (layout.wide())
    draw_all<kLanes>(stratum, layout, random, statistics, scratch);
  else
    draw_all<1>(stratum, layout, random, statistics, scratch);
}

double shuffle_cost(const Stratum& stratum) {
  if (stratum.size() > kMaxRows) return kInfinity;
  double per_row = stratum.n_cells() > 4 * kMaxDirectKeys ? 2 : 0.5;
  for (std::size_t j = 1; j < stratum.n_variables(); ++j)
    per_row +=
        0.12 + 0.025 * static_cast<double>(std::min(stratum.margin(j).size(), kMaxThresholdLevels));
  const auto size = static_cast<double>(stratum.size());
  return 4 + size * per_row * (size > kMaxWideWords ? 6 : 1);
}

}  // namespace condep
