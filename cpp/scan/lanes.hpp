#pragma once
#include <cstddef>
#include <cstdint>

#include "runtime/isa.hpp"

// A loop over lanes, which never depend on each other.
#if defined(__GNUC__) && !defined(__clang__)
#define CONDEP_EACH_LANE(lane) \
  _Pragma("GCC ivdep") CONDEP_LANE_LOOP for (std::size_t lane = 0; lane < kPartners; ++lane)
#else
#define CONDEP_EACH_LANE(lane) for (std::size_t lane = 0; lane < kPartners; ++lane)
#endif

namespace condep {

// A scan works on a block of this many sets at once. They differ only in their last column, the
// partner, and each has a vector lane. The columns that they share are the prefix.
inline constexpr std::size_t kPartners = 16;

template <class T>
struct alignas(64) PerPartner {
  T lanes[kPartners];

  CONDEP_INLINE T& operator[](std::size_t lane) { return lanes[lane]; }
  CONDEP_INLINE const T& operator[](std::size_t lane) const { return lanes[lane]; }
};

using LaneWords = PerPartner<std::uint32_t>;
using LaneFloats = PerPartner<float>;

}  // namespace condep
