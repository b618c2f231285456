#pragma once
#include <functional>

#include "nulls/automatic.hpp"

namespace condep {

struct Sequence {
  std::vector<double> draws;
  std::uint64_t n_extreme = 0;
  double cost = 0;  // About how many nanoseconds one draw takes.
};

inline constexpr std::uint64_t kEnoughExtremes = 50;

// Permutes until kEnoughExtremes resamples reach the threshold (Besag and Clifford), the limit of
// permutations is met, or `give_up(sequence)` says after a block that going on is of no use.
// Given an earlier `sequence` of the same seed, it carries that on.
[[nodiscard]] Sequence permute_until_enough(const Margins& margins, double threshold,
                                            const AutoOptions& options,
                                            const std::function<bool(const Sequence&)>& give_up,
                                            Sequence sequence = {});

}  // namespace condep
