#pragma once
#include <bit>

#include "scan/lanes.hpp"

namespace condep::scores {

inline constexpr float kTiny = 1e-37f;

// log x within 2e-7 of itself. It is finite at 0, so that 0 log 0 is 0.
CONDEP_INLINE float quick_log(float x) {
  const auto bits = std::bit_cast<std::int32_t>(x);
  const std::int32_t exponent = (bits - 0x3f3504f3) >> 23;  // Leaves a factor within √2 of 1.
  const float factor = std::bit_cast<float>(bits - exponent * (1 << 23));
  const float z = (factor - 1) / (factor + 1), w = z * z;
  return static_cast<float>(exponent) * 0.69314718f +
         z * (2 + w * (0.66666667f + w * (0.4f + w * 0.29f)));
}

// One of the two must not be negative. Their bits are then in the same order, and compare faster.
CONDEP_INLINE float at_least(float x, float least) {
  const auto a = std::bit_cast<std::int32_t>(x), b = std::bit_cast<std::int32_t>(least);
  return std::bit_cast<float>(a > b ? a : b);
}
CONDEP_INLINE float one_if(bool condition) { return condition ? 1.0f : 0.0f; }
CONDEP_INLINE float as_float(std::uint32_t count) {
  return static_cast<float>(static_cast<std::int32_t>(count));
}

// G as a sum over cells. Without `Logs` it is an upper bound at a third of the cost, from
// log r ≤ (r − 1)(r + 5)/(4r + 2), which is within 10% while no count is thrice its expectation.
template <bool Logs>
struct Deviance {
  LaneFloats sum{}, surplus{};

  CONDEP_INLINE void add(std::size_t lane, float count, float expected) {
    const float twice = expected + expected;
    if constexpr (Logs) {
      sum[lane] += (count + count) * quick_log(count / at_least(expected, kTiny));
    } else {
      const float gap = count - expected;
      sum[lane] +=
          gap * gap * ((count + twice) / at_least(expected * (count + count + expected), kTiny));
    }
    surplus[lane] = at_least(surplus[lane], count - twice - expected);
  }

  [[nodiscard]] CONDEP_INLINE bool needs_logs() const {
    std::uint32_t any = 0;
    CONDEP_EACH_LANE(lane) any |= std::bit_cast<std::uint32_t>(surplus[lane]);
    return any != 0;
  }
};

CONDEP_INLINE void clear(LaneFloats* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) CONDEP_EACH_LANE(lane) values[i][lane] = 0;
}

}  // namespace condep::scores
