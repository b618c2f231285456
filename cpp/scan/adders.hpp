// Arithmetic on 256 counts at once, which are held as one row of bits for each binary digit.
#pragma once
#include "runtime/lanes.hpp"
#include "runtime/vector.hpp"

namespace condep::scan {

// Transposes each square of so many bits as there are words.
//
// A step swaps the blocks off the diagonal of each square of 2 × Shift bits. Only the first `Used`
// words have been set, and the rest stand for zeros.
template <std::size_t Used, unsigned Shift = 1, std::size_t Bits>
CONDEP_INLINE void transpose(EightWords (&x)[Bits]) {
  constexpr std::uint32_t kLow = UINT32_MAX / ((1u << Shift) + 1);
  CONDEP_UNROLL_FULLY
  for (std::size_t i = 0; i < Used; ++i) {
    if (i & Shift) continue;
    if (i + Shift < Used) {
      const EightWords differing = ((x[i] >> Shift) ^ x[i + Shift]) & kLow;
      x[i + Shift] = x[i + Shift] ^ differing;
      x[i] = x[i] ^ (differing << Shift);
    } else {
      x[i + Shift] = (x[i] >> Shift) & kLow;
      x[i] = x[i] & kLow;
    }
  }
  if constexpr (2 * Shift < Bits) transpose<round_up(Used, 2 * Shift), 2 * Shift>(x);
}

// Adds 2^Level rows to the lowest `Level` digits.
template <std::size_t Level, std::size_t Digits>
CONDEP_INLINE void add_rows(const char* plane, const std::uint32_t* rows,
                            EightWords (&digits)[Digits], EightWords& carry) {
  if constexpr (Level == 0) {
    load(carry, plane + *rows);
  } else {
    EightWords a, b;
    add_rows<Level - 1>(plane, rows, digits, a);
    add_rows<Level - 1>(plane, rows + (1 << (Level - 1)), digits, b);
    const EightWords odd = a ^ b;
    carry = (a & b) | (odd & digits[Level - 1]);
    digits[Level - 1] = digits[Level - 1] ^ odd;
  }
}

}  // namespace condep::scan
