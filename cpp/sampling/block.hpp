#pragma once
#include <cstring>

#include "runtime/random.hpp"

namespace condep {

// Resamples are drawn side by side in blocks, one in each vector lane. A block's size is a multiple
// of kLanes, whatever the width of the processor's vectors, so every path makes the same draws.
inline constexpr std::size_t kLanes = 16, kMaxBlock = 256;

constexpr std::size_t round_up(std::size_t count, std::size_t step) {
  return (count + step - 1) / step * step;
}

// out[i] is exactly uniform on [0, bounds[i]). `count` is a multiple of kLanes, at most kMaxBlock.
CONDEP_INLINE void fill_below(WideRandom& random, const std::uint32_t* __restrict bounds,
                              std::uint32_t* __restrict out, std::size_t count) {
  alignas(64) std::uint64_t words[kMaxBlock / 2];
  random.fill(words, count / 2);
  const auto half_word = [&words](std::size_t i) CONDEP_KERNEL {
    std::uint32_t value;
    std::memcpy(&value, reinterpret_cast<const char*>(words) + 4 * i, 4);
    return value;
  };
  std::uint32_t doubtful = 0;
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = static_cast<std::uint32_t>(std::uint64_t{half_word(i)} * bounds[i] >> 32);
    doubtful |= half_word(i) * bounds[i] < bounds[i];
  }
  if (!doubtful) return;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint32_t low = half_word(i) * bounds[i];
    if (low < bounds[i] && low < (0u - bounds[i]) % bounds[i]) out[i] = random.below(bounds[i]);
  }
}

}  // namespace condep
