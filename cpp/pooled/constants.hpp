#pragma once
#include <cstddef>

namespace condep::pooled {

// These change a p-value. benchmarks/pooled.py checks them against exact distributions.

// Past this variance of a count, Laplace's method and the saddlepoint are each within 1%: their
// error is of the order of its inverse.
inline constexpr double kLargeVariance = 100;
// Masses under this share of the largest are left out of a tilted distribution.
inline constexpr double kNegligibleMass = 1e-18;
// A stratum is listed where that takes fewer steps than this, or than its share of the second.
inline constexpr double kListingSteps = 3e4, kAllListingSteps = 1e6;
// Edgeworth's terms use only each cell's own cumulants, so they are doubled for the rest.
inline constexpr double kEdgeworthAllowance = 2;
// The sum of independent terms errs by under this factor downward, and is then a bound.
inline constexpr double kBoundAllowance = 4;
// The standard error that steered tables aim for, and past which they give only a bound.
inline constexpr double kSteeredError = 0.1, kMostSteeredError = 0.3;
// A steered p-value from about 1e-17 to 1e-6 is replaced by the exact one where that can be listed.
inline constexpr double kLogLeastInDoubt = -39, kLogMostInDoubt = -14;
// Permutations stop when so many have reached the statistic. Any number holds the level.
inline constexpr double kEnoughExtremes = 50, kExtremesInSearch = 20;
// The count of rows with all present is tested in sets of up to this many flags, with this share
// of the level. In a triple it then counts as much as each pair.
inline constexpr std::size_t kMostFlags = 8;
inline constexpr double kShareOfAllPresent = 0.25;

// These limit time and memory.

inline constexpr std::size_t kMostEntries = 50'000'000;
inline constexpr std::size_t kMostDf = 2000;
// Past these, the default is G alone.
inline constexpr std::size_t kMostCombinedDf = 400, kMostCombinedVariables = 32;
inline constexpr std::size_t kMostSteeredCells = 144;
inline constexpr double kSteeringBudget = 1e9;  // Estimated nanoseconds.
// A tail on several df is summed exactly where the strata can have at most this many tables,
// by a count that can be thousands of times too large. The second holds for steering in doubt.
inline constexpr double kMostListedTables = 1e5, kMostTablesInDoubt = 1e10;
inline constexpr std::size_t kMostVisitedTables = 2'000'000;

}  // namespace condep::pooled
