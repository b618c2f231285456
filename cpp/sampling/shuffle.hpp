#pragma once
#include <tuple>

#include "sampling/block.hpp"
#include "tables/margins.hpp"

namespace condep {

// Memory that one thread reuses from stratum to stratum.
struct ShuffleScratch {
  std::vector<std::uint32_t> keys, urns, labels, counters;
  std::tuple<std::vector<std::uint16_t>, std::vector<std::uint32_t>> items;
  std::vector<std::uint64_t> slots;
  std::vector<double> gains;  // What N log N gains from N to N + 1.
};

// Deals each variable's levels out to the rows, and adds each resample's G to `statistics`.
// The cost follows the rows, so this suits sparse and wide tables.
void draw_by_shuffle(const Stratum& stratum, WideRandom& random, std::span<double> statistics,
                     ShuffleScratch& scratch);

// About how many nanoseconds one resample takes; infinite if the rows would not fit in memory.
[[nodiscard]] double shuffle_cost(const Stratum& stratum);

}  // namespace condep
