#pragma once
#include "distance/distances.hpp"
#include "montecarlo/pvalue.hpp"
#include "runtime/work.hpp"

namespace condep::distance {

struct DistanceCorrelation {
  double statistic = 0;        // Székely, Rizzo and Bakirov's, biased and not squared.
  std::vector<double> draws;   // That of each permutation.
  std::size_t n_as_large = 0;  // The draws that reach the statistic, allowing for rounding.
};

// Permutes y within blocks of consecutive rows. `block_ends` increases up to the number of rows.
// Takes O(n log n) time for each statistic if both samples have one dimension, and O(n²) otherwise.
[[nodiscard]] DistanceCorrelation distance_correlation(const Points& x, const Points& y,
                                                       std::span<const std::uint32_t> block_ends,
                                                       const Effort& effort, const Report& report);

// The matrix of the statistics of all pairs of columns, each on the rows where neither is NaN, or
// NaN if there is none. Each column's order lists its other rows only.
[[nodiscard]] std::vector<double> distance_correlation_matrix(std::span<const Points> columns,
                                                              unsigned workers,
                                                              const Report& report);

// Throws as distance_correlation would for too much work, before the caller sorts or fits its
// columns.
void check_distance_correlation(std::size_t n, std::size_t x_dimensions, std::size_t y_dimensions,
                                std::size_t n_resamples);

}  // namespace condep::distance
