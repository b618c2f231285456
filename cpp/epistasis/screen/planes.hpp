// Sums the residuals in the cells of pairs of columns with up to three levels, by counting bits.
//
// Rows are sorted into bands with nearly the same residual and weight. A cell's sums are then its
// count in each band, times the band's means.
#pragma once
#include "epistasis/factor.hpp"
#include "epistasis/screen/carriers.hpp"
#include "scan/sets.hpp"

namespace condep::epistasis {

inline constexpr std::size_t kLevels = 3;

[[nodiscard]] inline bool has_planes(const Factor& factor) {
  return !factor.is_measured() && factor.classes().n_levels <= kLevels;
}

// For each code of such a factor, its level's place from the commonest on, or kLevels if missing.
using Places = std::array<std::uint8_t, kLevels + 1>;
[[nodiscard]] Places places_of(const Factor& factor);

// The weights and the weighted residuals, summed in each cell of a block of pairs, by places.
struct LaneSums {
  LaneFloats weight[kLevels][kLevels], score[kLevels][kLevels];
};

class Planes {
 public:
  Planes(const Target& target, std::span<const Factor* const> factors, unsigned workers);

  // A thread's last column and panel, whose sums serve the panel's later blocks.
  struct Cursor {
    std::size_t place = SIZE_MAX, panel = SIZE_MAX;
    CarrierSums sums;
  };
  [[nodiscard]] bool has_panels() const { return !panels_.empty(); }

  // Sums the pairs of one column with each of a block. Unless `is_exact`, a missing value counts as
  // the commonest level, which leaves four pairs of planes to count instead of nine.
  void sum(std::size_t place, std::size_t block, bool is_exact, Cursor& cursor,
           LaneSums& sums) const;
  [[nodiscard]] bool has_missing(std::size_t place, std::size_t block) const {
    return prefixes_[place].n_planes == kPlanes || blocks_[block].n_planes == kPlanes;
  }

  // The variance that the bands' means lose of a residual, as a share of the whole.
  double loss = 0;

 private:
  struct Prefix {
    std::vector<Offset> bytes;  // By plane, then by byte.
    std::size_t n_planes = 1;
    std::array<std::int32_t, kPlanes> weights{}, scores{};
  };
  struct Block {
    std::vector<Nibbles> nibbles;  // By plane, then by byte.
    std::size_t n_planes = 1;
    std::array<Sums, kPlanes> totals{};
  };

  void form_bands(const Target& target);
  [[nodiscard]] Prefix pack(const Factor& factor) const;
  void transpose(std::size_t panel);
  // Returns null where the block is counted faster alone.
  [[nodiscard]] const SharedSums* from_panel(std::size_t place, std::size_t block,
                                             Cursor& cursor) const;

  std::vector<Band> bands_;
  std::vector<std::uint32_t> order_;  // The row in each slot, and any row in the padding.
  std::vector<std::uint8_t> filled_;  // A bit for each slot that holds a row.
  std::int32_t total_weight_ = 0, total_score_ = 0;
  float weight_unit_ = 1, score_unit_ = 1;
  std::vector<Prefix> prefixes_;
  std::vector<Block> blocks_;
  // Only wide scans have these. They are whole from the last column back.
  std::vector<std::vector<scan::PanelBits>> panels_;
};

}  // namespace condep::epistasis
