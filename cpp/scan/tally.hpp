// Counts, for 256 columns at once, how many of some listed rows each one marks.
//
// A row holds one bit of each column. Rows are added by carry-save adders (Harley and Seal), at
// five logical operations a row. So the work follows the length of the list, and not the number of
// rows, and needs no instruction that counts bits.
#pragma once
#include <array>
#include <span>
#include <vector>

#include "runtime/lanes.hpp"

namespace condep::scan {

inline constexpr std::size_t kPanelBlocks = 16, kPanelWidth = kPanelBlocks * kLanes;

// One bit for each column of a panel. Column c has bit c / 8 of word c % 8.
struct alignas(32) PanelBits {
  std::uint32_t at[8];
};

// Takes a word of 32 rows for each column of a panel, and writes row r to rows[r * stride].
void transpose_words(const LaneWords (&words)[kPanelBlocks], PanelBits* rows, std::size_t stride);

// Use one for each thread.
class RowTally {
 public:
  // The matrix is [row][plane], and has a row of zeros after its `n_rows`. It is under 4 GiB.
  void set_matrix(const PanelBits* matrix, std::size_t n_rows, std::size_t n_planes);

  // Lists the `count` rows that `words` marks. Their first bit stands for `first_row`.
  void list_rows(std::span<const std::uint32_t> words, std::size_t first_row, std::size_t count);

  // Writes the listed rows' counts to counts[plane * plane_stride + block * block_stride].
  void count(LaneWords* counts, std::size_t plane_stride, std::size_t block_stride);

 private:
  const PanelBits* matrix_ = nullptr;
  std::size_t n_planes_ = 0, n_listed_ = 0;
  // Rows are named by their offsets, in bytes.
  std::uint32_t row_size_ = 0, zero_row_ = 0;
  std::vector<std::uint32_t> listed_, in_order_;
  std::vector<PanelBits> rows_of_byte_;  // The offsets of a byte's set bits.
  std::vector<PanelBits> digits_, carries_;
};

}  // namespace condep::scan
