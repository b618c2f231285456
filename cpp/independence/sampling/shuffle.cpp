#include "independence/sampling/shuffle.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "independence/sampling/shuffle/counter.hpp"
#include "independence/sampling/shuffle/layout.hpp"
#include "independence/sampling/shuffle/short.hpp"
#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep::independence {
namespace {

using namespace shuffle;

constexpr Count kMaxRows = 1 << 28;

// All arrays are [row or threshold][lane], with one resample in each lane.
template <std::size_t Lanes, class Key>
class Shuffler {
  static constexpr bool kIsShort = std::is_same_v<Key, Short>;
  using Item =
      std::conditional_t<(Lanes > 1), std::uint16_t, Word>;  // Small, to stay in the cache.
  static constexpr std::size_t kBatch = kMaxBlock / Lanes;

 public:
  Shuffler(const Stratum& stratum, const Layout& layout, Scratch& scratch)
      : layout_(layout),
        keys_(std::get<std::vector<Key>>(scratch.keys)),
        urns_(std::get<std::vector<Key>>(scratch.urns)),
        items_(std::get<std::vector<Item>>(scratch.items)),
        size_(static_cast<Word>(stratum.size())),
        word_size_(layout.most_rows() * Lanes),
        counter_(layout, scratch) {
    grow(keys_, layout.n_words * word_size_);
    grow(urns_, layout.n_thresholds * Lanes);
    grow(items_, layout.n_items * Lanes);
  }

  // Adds 2 Σ N log N of `Lanes` resamples.
  CONDEP_INLINE void draw(WideRandom& random, double* statistics) {
    fill_urns();
    Word left = size_;
    // Single rows add nothing, whatever they are dealt.
    const auto end = std::ranges::find(layout_.groups, 1);
    for (auto group = layout_.groups.begin(); group != end;) {
      auto n_rows = static_cast<std::size_t>(*group);
      // With one urn, what it loses to a group is that group's cells.
      const bool is_told_by_urn =
          layout_.dealt.size() == 1 && layout_.n_items == 0 && n_rows >= 2 * layout_.n_thresholds;
      Key before[kMaxThresholdLevels * Lanes];
      if (is_told_by_urn) std::copy_n(urns_.data(), layout_.n_thresholds * Lanes, before);
      auto last = group + 1;
      for (; !is_told_by_urn && last != end &&
             n_rows + static_cast<std::size_t>(*last) <= kRowsAtOnce;
           ++last)
        n_rows += static_cast<std::size_t>(*last);
      for (std::size_t word = 0; word < layout_.n_words; ++word)
        std::fill_n(keys_.data() + word * word_size_, n_rows * Lanes, 0);
      deal(random, n_rows, left);
      left -= static_cast<Word>(n_rows);
      if (is_told_by_urn) add_losses(before, static_cast<Key>(*group++), statistics);
      for (const Key* keys = keys_.data(); group != last; keys += *group++ * Lanes)
        add_group(keys, static_cast<std::size_t>(*group), statistics);
    }
    if constexpr (kIsShort) ranks_.finish(counter_.terms(), statistics);
  }

 private:
  CONDEP_INLINE void add_group(const Key* keys, std::size_t n_rows, double* statistics) {
    if constexpr (kIsShort)
      if (n_rows <= kMostRanked) return ranks_.add_group(keys, n_rows);
    counter_.add_group(keys, n_rows, statistics);
  }

  CONDEP_INLINE void add_losses(const Key* before, Key n_rows, double* statistics) const {
    const double* const terms = counter_.terms();
    const auto term = [terms](Word count) CONDEP_KERNEL {
      return Lanes > 1 || count < kMaxTabulatedCount ? terms[count] : x_log_x(count);
    };
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      Word below = 0;
      double sum = 0;
      for (std::size_t i = lane; i < layout_.n_thresholds * Lanes; i += Lanes) {
        const auto lost = static_cast<Word>(before[i] - urns_[i]);
        sum += term(lost - std::exchange(below, lost));
      }
      statistics[lane] += 2 * (sum + term(n_rows - below));
    }
  }

  CONDEP_INLINE void fill_urns() {
    Key* urn = urns_.data();
    Item* item = items_.data();
    for (const auto& variable : layout_.dealt) {
      const auto margin = variable.margin;
      Word cumulative = 0;
      for (std::size_t level = 0; level < margin.size(); ++level) {
        const auto count = static_cast<Word>(margin[level]);
        if (margin.size() > kMaxThresholdLevels)
          item = std::fill_n(item, count * Lanes, static_cast<Item>(level));
        else if (level + 1 < margin.size())
          urn = std::fill_n(urn, Lanes, static_cast<Key>(cumulative += count));
      }
    }
  }

  CONDEP_INLINE void deal(WideRandom& shared_random, std::size_t n_rows, Word left) {
    WideRandom random = shared_random;  // A local copy can stay in registers.
    alignas(64) Word bounds[kMaxBlock];
    alignas(64) Key picks[kMaxBlock];
    for (std::size_t first = 0; first < n_rows; first += kBatch) {
      if ((work_ += layout_.dealt.size()) > 4096) work_ = 0, checkpoint();
      const std::size_t batch = std::min(kBatch, n_rows - first);
      const auto at_first = static_cast<std::int32_t>(left - first);
      for (std::int32_t i = 0; !kIsShort && i < static_cast<std::int32_t>(kMaxBlock); ++i)
        bounds[i] = static_cast<Word>(std::max(at_first - i / static_cast<std::int32_t>(Lanes), 1));
      for (const auto& variable : layout_.dealt) {
        if constexpr (kIsShort)
          pick_shorts(random, static_cast<Short>(at_first), batch, picks);
        else
          fill_below(random, bounds, picks, round_up(batch * Lanes, kLanes));
        const auto stride = static_cast<Key>(variable.stride);
        Key* const keys = keys_.data() + variable.word * word_size_ + first * Lanes;
        if (variable.margin.size() > kMaxThresholdLevels) {
          take_items(batch, left - first, picks, items_.data() + variable.urn * Lanes, stride,
                     keys);
        } else {
          Key* const urn = urns_.data() + variable.urn * Lanes;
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
  static CONDEP_INLINE void pass_thresholds(std::size_t n_rows, const Key* __restrict picks,
                                            Key* __restrict thresholds, Key stride,
                                            Key* __restrict keys) {
    using Signed = std::make_signed_t<Key>;
    constexpr int kSignBit = 8 * sizeof(Key) - 1;
    for (std::size_t row = 0; row < n_rows; ++row) {
      CONDEP_LANE_LOOP
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        const Key pick = picks[row * Lanes + lane];
        Key minus_level = 0;
        for (std::size_t k = 0; k < Several; ++k) {
          Key& threshold = thresholds[k * Lanes + lane];
          const auto under = static_cast<Key>(static_cast<Signed>(pick - threshold) >> kSignBit);
          threshold += under, minus_level += under;
        }
        keys[row * Lanes + lane] -= static_cast<Key>(Word{minus_level} * stride);
      }
    }
  }

  // Fisher and Yates' step: the last item fills the place of the one that is taken.
  static CONDEP_INLINE void take_items(std::size_t n_rows, std::size_t n_items,
                                       Key* __restrict picks, Item* __restrict items, Key stride,
                                       Key* __restrict keys) {
    for (std::size_t row = 0; row < n_rows; ++row) {
      const Item* const last = items + --n_items * Lanes;
      for (std::size_t lane = 0; lane < Lanes; ++lane) {
        Key& pick = picks[row * Lanes + lane];
        pick = std::exchange((items + lane)[pick * Lanes], last[lane]);
      }
    }
    for (std::size_t i = 0; i < n_rows * Lanes; ++i)
      keys[i] += static_cast<Key>(Word{picks[i]} * stride);
  }

  const Layout& layout_;
  std::vector<Key>&keys_, &urns_;
  std::vector<Item>& items_;
  Word size_;
  std::size_t word_size_, work_ = 0;
  CellCounter<Lanes> counter_;
  RankCounter ranks_;
};

template <std::size_t Lanes, class Key>
void draw_all(const Stratum& stratum, const Layout& layout, WideRandom& random,
              std::span<double> statistics, Scratch& scratch) {
  Shuffler<Lanes, Key> shuffler(stratum, layout, scratch);
  const double offset = -2 * stratum.baseline();
  for (std::size_t first = 0; first < statistics.size(); first += Lanes) {
    double sums[Lanes] = {};
    vectorised([&]() CONDEP_KERNEL { shuffler.draw(random, sums); });
    for (std::size_t lane = 0; lane < Lanes; ++lane)
      statistics[first + lane] += sums[lane] + offset;
  }
}

}  // namespace

void draw_by_shuffle(const Stratum& stratum, WideRandom& random, std::span<double> statistics,
                     Scratch& scratch) {
  const Layout layout(stratum);
  if (fits_shorts(stratum))
    draw_all<kLanes, Short>(stratum, layout, random, statistics, scratch);
  else if (layout.wide())
    draw_all<kLanes, Word>(stratum, layout, random, statistics, scratch);
  else
    draw_all<1, Word>(stratum, layout, random, statistics, scratch);
}

double shuffle_cost(const Stratum& stratum) {
  if (stratum.size() > kMaxRows) return kInfinity;
  const auto size = static_cast<double>(stratum.size());
  const bool is_short = fits_shorts(stratum);
  double per_row = stratum.n_cells() > 4 * kMaxDirectKeys ? 2 : 0.5;
  if (is_short)
    per_row = std::min(per_row, 0.05 + 0.004 * static_cast<double>(stratum.margin(0)[0]));
  if (stratum.n_variables() == 2 && stratum.margin(1).size() <= kMaxThresholdLevels)
    per_row = std::min(per_row, 0.4 * stratum.n_cells() / size);
  for (std::size_t j = 1; j < stratum.n_variables(); ++j) {
    const std::size_t levels = stratum.margin(j).size();
    per_row += levels > kMaxThresholdLevels
                   ? 0.62
                   : 0.12 + (is_short ? 0.011 : 0.025) * static_cast<double>(levels);
  }
  return 4 + size * per_row * (size > kMaxWideWords ? 6 : 1);
}

}  // namespace condep::independence
