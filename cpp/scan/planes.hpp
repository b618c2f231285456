#pragma once
#include <bit>
#include <memory>
#include <vector>

#include "scan/sets.hpp"
#include "tables/column.hpp"

namespace condep::scan {

// The rows of a scan, sorted into groups: one for each stratum and level of the target.
// Each group fills whole words of 32 rows. Rows that miss one of these columns are left out.
struct RowGroups {
  static constexpr std::uint32_t kNoRow = UINT32_MAX;

  RowGroups(std::size_t n_rows, std::span<const Column> given, const Column* target);

  [[nodiscard]] std::size_t n_groups() const { return sizes.size(); }
  [[nodiscard]] std::size_t n_words() const { return first_word.back(); }

  std::vector<std::uint32_t> group_of_row;  // n_groups() for a row that is left out.
  std::vector<std::uint32_t> sizes, first_word{0};
  std::vector<std::uint32_t> first_group;  // Of each stratum, and then n_groups().
};

// One side of a table of counts. Its slots are the levels, and then one for missing values.
struct Axis {
  std::uint32_t n_levels = 1;
  bool has_missing = false;

  [[nodiscard]] std::size_t n_slots() const { return n_levels + std::size_t{has_missing}; }
  // Makes room for another axis' slots.
  void widen(Axis other) {
    n_levels = std::max(n_levels, other.n_levels), has_missing |= other.has_missing;
  }
  // Where a slot of a narrower axis lies in this one.
  [[nodiscard]] std::size_t slot_of(Axis narrower, std::size_t slot) const {
    return slot < narrower.n_levels ? slot : n_levels;
  }
  bool operator==(const Axis&) const = default;
};

// Columns as bits: a plane marks the rows in one slot. Slot 0 needs none, being all other rows.
class BitPlanes {
 public:
  BitPlanes(std::span<const Column> columns, RowGroups groups, unsigned workers);

  // Columns with more levels count faster row by row, and get no planes.
  [[nodiscard]] static bool holds(const Column& column) { return column.n_levels <= 32; }
  // Whether tiny groups leave the words full enough to be worth their memory.
  [[nodiscard]] static bool suit(std::span<const Column> columns, const RowGroups& groups);

  [[nodiscard]] const RowGroups& groups() const { return groups_; }
  [[nodiscard]] Axis axis(std::size_t column) const { return axes_[column]; }
  [[nodiscard]] const Blocks& blocks() const { return blocks_; }
  [[nodiscard]] std::size_t n_columns() const { return axes_.size(); }
  [[nodiscard]] std::size_t n_planes() const { return first_plane_.back(); }
  [[nodiscard]] std::size_t plane_of(std::size_t column, std::size_t slot) const {
    return first_plane_[column] + slot - 1;
  }
  // A plane's words, followed by its count in each group.
  [[nodiscard]] const std::uint32_t* plane(std::size_t index) const {
    return planes_.get() + index * stride_;
  }
  [[nodiscard]] std::size_t stride() const { return stride_; }

 private:
  void pack(const Column& column, std::size_t index, std::span<const std::uint32_t> rows,
            std::vector<std::uint8_t>& sorted);

  RowGroups groups_;
  Blocks blocks_;
  std::size_t stride_;
  std::vector<Axis> axes_;
  std::vector<std::size_t> first_plane_{0};
  std::unique_ptr<std::uint32_t[]> planes_;
};

// The bit planes of each block of partners, interleaved word by word.
class BlockPlanes {
 public:
  // The planes must outlive it.
  BlockPlanes(const BitPlanes& planes, unsigned workers);

  [[nodiscard]] const BitPlanes& planes() const { return planes_; }
  [[nodiscard]] Axis axis(std::size_t block) const { return axes_[block]; }
  [[nodiscard]] const LaneWords* plane(std::size_t block, std::size_t slot) const {
    return words_.get() + (first_plane_[block] + slot - 1) * planes_.stride();
  }

 private:
  void interleave(std::size_t block);

  const BitPlanes& planes_;
  std::vector<Axis> axes_;
  std::vector<std::size_t> first_plane_{0};
  std::unique_ptr<LaneWords[]> words_;
};

// Sets the words of one group of a plane, and returns how many rows they mark.
template <class WordAt>
CONDEP_INLINE std::uint32_t write_group(std::uint32_t* __restrict plane, const RowGroups& groups,
                                        std::size_t group, const WordAt& word_at) {
  std::uint32_t count = 0;
  const std::size_t last = groups.first_word[group + 1];
  for (std::size_t word = groups.first_word[group]; word < last; ++word)
    count += static_cast<std::uint32_t>(std::popcount(plane[word] = word_at(word)));
  return count;
}

}  // namespace condep::scan
