// The sums of `sum_shared` for a whole panel of partners, from the rows that a column marks.
//
// It visits no other row, so a rare allele costs in proportion to its carriers.
#pragma once
#include <vector>

#include "epistasis/screen/counting.hpp"
#include "scan/tally.hpp"

namespace condep::epistasis {

// Panels have no plane for missing values.
inline constexpr std::size_t kPanelPlanes = kPlanes - 1;

// Use one for each thread.
class CarrierSums {
 public:
  // The panel is [row][plane], and ends with a row of zeros. It is under 4 GiB.
  void count(const Offset* bytes, std::span<const scan::PanelBits> panel,
             std::span<const Band> bands);

  [[nodiscard]] const SharedSums& operator[](std::size_t block) const { return sums_[block]; }

 private:
  // Some carriers of one band, few enough that their count with each partner fits in a byte.
  struct Run {
    std::uint32_t first, end;  // In the list.
    std::uint32_t weight, score;
  };

  void list(const Offset* bytes, std::uint32_t zero_row, std::span<const Band> bands);
  void tally(const scan::PanelBits* panel);
  void weigh(std::size_t own_plane);

  std::vector<std::uint32_t> listed_;  // The rows' offsets in the panel, in bytes.
  std::vector<Run> runs_;
  std::vector<scan::PanelBits> counts_;  // [run][partners' plane][eighth of the partners]
  std::vector<SharedSums> sums_{scan::kPanelBlocks};
};

}  // namespace condep::epistasis
