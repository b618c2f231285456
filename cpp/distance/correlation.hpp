#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "continuous/work.hpp"

namespace condep::continuous {

// Finite points, stored one coordinate after another.
struct Points {
  std::span<const double> values;
  std::size_t n_dimensions = 1;
  std::span<const std::int64_t> order{};  // With one dimension: the rows that sort the values.

  [[nodiscard]] std::size_t size() const { return values.size() / n_dimensions; }
};

struct DistanceCorrelation {
  double statistic = 0;        // Székely, Rizzo and Bakirov's, biased and not squared.
  std::vector<double> draws;   // That of each permutation.
  std::size_t n_as_large = 0;  // The draws that reach the statistic, allowing for rounding.
};

// Permutes y within blocks of consecutive rows. `block_ends` increases up to the number of rows.
// Takes O(n log n) time for each statistic if both samples have one dimension, and O(n²) otherwise.
[[nodiscard]] DistanceCorrelation distance_correlation(const Points& x, const Points& y,
                                                       std::span<const std::uint32_t> block_ends,
                                                       const RunOptions& options);

// Throws as that would for too much work, before the caller sorts or fits its columns.
void check_distance_correlation(std::size_t n, std::size_t x_dimensions, std::size_t y_dimensions,
                                std::size_t n_resamples);

}  // namespace condep::continuous
