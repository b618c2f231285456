#pragma once
#include "scan/planes.hpp"
#include "scan/popcount.hpp"

namespace condep::scan {

// The contingency tables of one prefix with a block of partners.
struct LaneTables {
  const RowGroups& groups;
  std::vector<Axis> axes{};             // The prefix, then the partners.
  std::span<const LaneWords> counts{};  // [slot of each axis]...[group]
  // Where each cell without a missing value starts in `counts`, the last axis varying fastest.
  std::vector<std::uint32_t> cells{};
  // All axes' levels are numbered end to end. These are the numbers of each cell's levels.
  std::vector<std::uint32_t> levels{};
  std::uint32_t common_levels = 0;  // The number that every axis has, or 0 if they differ.

  // Sets `cells`, `levels` and `common_levels` from the axes.
  void list_cells();
};

// Counts the tables of a prefix with one block, from bit planes. Use one for each thread.
//
// Slot 0 of each axis first stands for all of its slots, and the others are then subtracted. So
// only cells with no slot 0 are new to a pair, and a triple takes the rest from its pairs.
class alignas(64) LaneCounter {
 public:
  explicit LaneCounter(const BlockPlanes& partners)
      : partners_(partners), planes_(partners.planes()), tables_{planes_.groups()} {}

  // The planes must hold the prefix. Returns null where counting each set row by row would be
  // faster.
  [[nodiscard]] const LaneTables* count(std::span<const std::uint32_t> prefix, std::size_t block);

 private:
  bool prepare(std::span<const std::uint32_t> prefix, std::size_t block);
  void list_subtractions();
  void fill(std::span<const std::uint32_t> columns, const std::uint32_t* rows, std::size_t plane);
  void count_all_rows();
  void count_plane(std::size_t plane);
  void count_rows(const std::uint32_t* rows);
  void subtract_slots();

  const BlockPlanes& partners_;
  const BitPlanes& planes_;
  CountShared count_shared_ = count_shared_kernel();
  LaneTables tables_;
  std::vector<LaneWords> counts_;
  bool is_worthwhile_ = false;
  std::size_t block_ = SIZE_MAX, chunk_ = 0, n_counts_ = 0, cycles_ = 0, unchecked_cycles_ = 0;
  // The chunk to fill: [partners' slot][group] for a cell of the prefix.
  LaneWords* next_ = nullptr;
  std::vector<std::uint32_t> intersections_;
  struct Subtraction {
    std::uint32_t from, taken;
  };
  std::vector<Subtraction> subtractions_;
  // Chunks of single planes with the present block.
  std::vector<LaneWords> cache_;
  std::vector<std::size_t> cached_planes_;
};

}  // namespace condep::scan
