// Counts the cells of the rows that the shuffle sampler has dealt.
#pragma once
#include <bit>

#include "independence/sampling/shuffle/layout.hpp"
#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep::independence::shuffle {

template <std::size_t Lanes>
class CellCounter {
  static constexpr std::size_t kTogether = std::min<std::size_t>(Lanes, 4);  // Lanes at once.

 public:
  CellCounter(const Layout& layout, Scratch& scratch)
      : layout_(layout),
        scratch_(scratch),
        word_size_(layout.most_rows() * Lanes),
        hash_size_(std::bit_ceil((Lanes > 1 ? 8 : 2) * layout.largest_group())),
        terms_(log_tables(std::min(layout.groups[0], kMaxTabulatedCount - 1)).x_log_x) {
    grow(scratch.labels, layout.largest_group());
    grow(scratch.counters,
         layout.hashed() ? hash_size_ : kTogether * static_cast<std::size_t>(layout.range));
    if constexpr (Lanes > 1)
      for (std::size_t count = scratch.gains.size(); count < layout.largest_group(); ++count)
        scratch.gains.push_back(terms_[count + 1] - terms_[count]);
    if (layout.hashed()) grow(scratch.slots, hash_size_);
  }

  // Adds each lane's 2 Σ N log N over one group, whose keys are [word][row][lane].
  template <class Key>
  void add_group(const Key* keys, std::size_t n_rows, double* statistics) {
    if (Lanes > 1 && !layout_.hashed()) {
      for (std::size_t lane = 0; lane < Lanes; lane += kTogether)
        add_in_one_pass(keys + lane, n_rows, statistics + lane);
    } else if constexpr (std::is_same_v<Key, Word>) {  // Short keys are never hashed.
      for (std::size_t lane = 0; lane < Lanes; ++lane)
        statistics[lane] += 2 * sum(keys + lane, n_rows);
    }
  }

  [[nodiscard]] const double* terms() const { return terms_; }

 private:
  // Each row adds what its cell's N log N gains. Several lanes keep a repeated key from stalling.
  template <class Key>
  void add_in_one_pass(const Key* keys, std::size_t n_rows, double* statistics) {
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
  Scratch& scratch_;
  std::size_t word_size_, hash_size_;
  const double* terms_;
};

}  // namespace condep::independence::shuffle
