#pragma once
#include "sampling/tabulate.hpp"

namespace condep {

// In a very wide stratum, G moves only when rows agree on every variable, which no sampler sees
// often enough. Such clusters are rare and nearly independent, so their counts are nearly Poisson.
// Returns that distribution, or null if the stratum is not so empty.
[[nodiscard]] TabulatedPointer collision_distribution(const Stratum& stratum);

// Outcomes rarer than this are left out.
inline constexpr double kLogRarestCollision = -100;

}  // namespace condep
