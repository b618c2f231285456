// How a column's effect varies from person to person, which shows whether it varies by family.
#pragma once
#include "epistasis/factor.hpp"

namespace condep::epistasis {

inline constexpr std::size_t kBackgroundFunctions = 2;

// Writes a row for each of the column's first crossed functions: its products with what the
// column's main effect leaves of the target. Their sum with a marker of variance 1 is the score of
// that interaction, over the standard deviation that the target's model gives it.
void write_score_terms(const Factor& factor, const Target& target, std::span<float> terms);

}  // namespace condep::epistasis
