#pragma once
#include <cstddef>

// Keeps a short loop over lanes whole until it is vectorised. GCC would unroll it first, and then
// leave it scalar. Four lets it unroll the narrowest vectors afterwards.
#if defined(__GNUC__) && !defined(__clang__)
#define CONDEP_EACH_LANE(lane) \
  _Pragma("GCC unroll 4") for (std::size_t lane = 0; lane < kLanes; ++lane)
#else
#define CONDEP_EACH_LANE(lane) for (std::size_t lane = 0; lane < kLanes; ++lane)
#endif

namespace condep::continuous {

// The same on every instruction set, so that all of them round alike.
inline constexpr std::size_t kLanes = 8;

struct alignas(64) Lanes {
  double at[kLanes];
};

}  // namespace condep::continuous
