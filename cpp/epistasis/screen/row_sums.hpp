// Sums four numbers of each row in the cells of one pair of columns with planes.
#pragma once
#include "epistasis/screen/planes.hpp"

namespace condep::epistasis {

// The code of a missing value comes after those of the levels.
inline constexpr std::size_t kCodes = kLevels + 1;

struct alignas(32) Four {
  double at[4];
};
using FourByCodes = std::array<std::array<Four, kCodes>, kCodes>;

struct RowValues {
  std::vector<Four> values;
  std::vector<std::uint32_t> rows;  // Where they stand in the columns.

  void add(std::uint32_t row, const Four& own) { rows.push_back(row), values.push_back(own); }
  [[nodiscard]] FourByCodes sum(const Factor& first, const Factor& second) const;
};

}  // namespace condep::epistasis
