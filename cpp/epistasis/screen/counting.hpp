// The inner loop of the screen. Every instruction set gives the same integers.
#pragma once
#include <array>
#include <bit>
#include <span>

#include "runtime/lanes.hpp"

namespace condep::epistasis {

// A column has a plane of bits for each of its two rarer levels, and one for missing values.
inline constexpr std::size_t kPlanes = 3;

// Rows that count alike. A byte of counts gains at most 4 from each byte of eight rows.
struct Band {
  std::uint32_t end;  // In bytes.
  std::int16_t weight, score;
};
inline constexpr std::size_t kMostBytesInBand = 63;

// The low halves of one byte of each lane, and then the high halves.
struct alignas(32) Nibbles {
  std::uint8_t at[2][kLanes];
};

// For each byte, how many bits its low half shares with each nibble, and how many its high half
// does.
inline constexpr auto kShared = [] {
  std::array<Nibbles, 256> tables{};
  for (unsigned byte = 0; byte < 256; ++byte)
    for (unsigned half = 0; half < 2; ++half)
      for (unsigned nibble = 0; nibble < 16; ++nibble)
        tables[byte].at[half][nibble] =
            static_cast<std::uint8_t>(std::popcount(byte >> 4 * half & nibble));
  return tables;
}();

// The bits that are set in each byte.
inline constexpr auto kCounts = [] {
  std::array<std::uint8_t, 256> counts{};
  for (unsigned byte = 0; byte < 256; ++byte)
    counts[byte] = static_cast<std::uint8_t>(std::popcount(byte));
  return counts;
}();

// A byte of a plane, times sizeof(Nibbles): where its table lies.
using Offset = std::uint16_t;

struct Sums {
  PerLane<std::int32_t> weight, score;
};
using SharedSums = std::array<std::array<Sums, kPlanes>, kPlanes>;

// Finds the bands' weights and scores over the rows that each of a column's first planes shares
// with each of a block's. The other sums are left as they are.
void sum_shared(const Offset* bytes, std::size_t n_planes, const Nibbles* nibbles,
                std::size_t n_partner_planes, std::span<const Band> bands, SharedSums& sums);

}  // namespace condep::epistasis
