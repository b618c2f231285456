#pragma once
#include <vector>

#include "tables/coded_cells.hpp"

namespace condep::pooled {

// A whole number for each level of an ordered variable, or none for a nominal one.
using Scores = std::vector<double>;

// One variable's counts in the strata that can show dependence, as [stratum][level].
struct Margin {
  std::size_t n_levels = 0;
  std::vector<Count> counts;
  Scores scores;

  [[nodiscard]] std::span<const Count> of(std::size_t stratum) const {
    return {counts.data() + stratum * n_levels, n_levels};
  }
  [[nodiscard]] std::vector<double> totals() const;
};

// All that the pooled test needs of two variables. It holds only the strata in which both vary,
// and the levels that occur there. A variable with two levels always has scores.
struct Pair {
  std::vector<Count> sizes;
  Margin rows, columns;
  std::vector<double> excess;  // Observed less expected, summed over the strata, as [row][column].

  [[nodiscard]] std::size_t n_strata() const { return sizes.size(); }
  // The expected counts, summed over the strata, as [row][column].
  [[nodiscard]] std::vector<double> expected() const;
  void transpose();
};

[[nodiscard]] std::vector<Scores> scores_of(const Sample& sample);

// Each variable's present level if all are flags, and else nothing.
[[nodiscard]] std::vector<std::uint32_t> present_levels(const CodedCells& cells,
                                                        std::span<const Scores> scores);

// Throws if the pair is too large to test.
[[nodiscard]] Pair make_pair(const CodedCells& cells, std::size_t first, std::size_t second,
                             std::span<const Scores> scores);

}  // namespace condep::pooled
