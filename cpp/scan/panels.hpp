#pragma once
#include "scan/counter.hpp"
#include "scan/tally.hpp"

namespace condep::scan {

// The bit planes of each panel of partners, transposed so that a row's bits lie together.
// Like blocks, panels are whole from the last column back.
class Panels {
 public:
  // The planes must outlive it.
  Panels(const BitPlanes& planes, unsigned workers);

  // Whether pairs are counted faster by panels than by blocks.
  [[nodiscard]] static bool suit(const BitPlanes& planes);

  [[nodiscard]] const BitPlanes& planes() const { return planes_; }
  [[nodiscard]] std::size_t of(std::size_t block) const {
    return (block + n_unused_) / kPanelBlocks;
  }
  [[nodiscard]] std::size_t place(std::size_t block) const {
    return (block + n_unused_) % kPanelBlocks;
  }

  struct Panel {
    Axis axis;
    std::vector<PanelBits> rows;    // [row][plane], and then a row of zeros.
    std::vector<LaneWords> totals;  // [block][plane][group]
  };
  [[nodiscard]] const Panel& operator[](std::size_t index) const { return panels_[index]; }

 private:
  void transpose(std::size_t index);

  const BitPlanes& planes_;
  std::size_t n_unused_;
  std::vector<Panel> panels_;
};

// Counts the tables of one column with a whole panel, and hands them out by blocks. Use one for
// each thread.
//
// It visits only the rows that are not in the column's commonest slot. So rare alleles and missing
// calls cost in proportion to their number.
class alignas(64) PanelCounter {
 public:
  explicit PanelCounter(const Panels& panels)
      : panels_(panels), planes_(panels.planes()), tables_{planes_.groups()} {}

  [[nodiscard]] const LaneTables* count(std::span<const std::uint32_t> prefix, std::size_t block);

 private:
  void count_panel();
  void list_rows(std::size_t slot, std::size_t group);
  void fill_by_subtraction(std::size_t place);

  const Panels& panels_;
  const BitPlanes& planes_;
  LaneTables tables_;
  RowTally tally_;
  std::size_t column_ = SIZE_MAX, panel_ = SIZE_MAX, commonest_ = 0, block_size_ = 0;
  std::size_t unchecked_work_ = 0;
  std::vector<LaneWords> counts_;     // [block][column's slot][partners' slot][group]
  std::vector<std::uint32_t> sizes_;  // [column's slot][group]
  std::vector<std::uint32_t> first_slot_;
};

}  // namespace condep::scan
