#pragma once
#include <span>

#include "runtime/lanes.hpp"

namespace condep::scan {

// For each group of words and each lane, counts the bits that `plane` shares with `partners`.
// Group g is the words from starts[g] up to starts[g + 1].
using CountShared = void (*)(const std::uint32_t* plane, const LaneWords* partners,
                             std::span<const std::uint32_t> starts, LaneWords* counts);

// The version for the active instruction set.
[[nodiscard]] CountShared count_shared_kernel();

// About how many cycles it takes for one word of a block.
[[nodiscard]] double word_cost();

}  // namespace condep::scan
