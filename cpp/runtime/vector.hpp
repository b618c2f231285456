// Eight words with the logical operators, for kernels too tangled for a compiler to vectorise.
// Inside `vectorised` they are one register of AVX2, or two of NEON or SSE2.
//
// Functions take them by reference, since passing one by value depends on the instruction set.
#pragma once
#include <cstdint>
#include <cstring>

#include "runtime/isa.hpp"

#if defined(__clang__)
#define CONDEP_UNROLL_FULLY _Pragma("unroll")
#elif defined(__GNUC__)
#define CONDEP_UNROLL_FULLY _Pragma("GCC unroll 32")
#else
#define CONDEP_UNROLL_FULLY
#endif

namespace condep::inline runtime {

#ifdef CONDEP_GNU
using EightWords = std::uint32_t __attribute__((vector_size(32)));
#else
struct EightWords {
  std::uint32_t at[8];
};

#define CONDEP_OPERATOR(op)                                            \
  inline EightWords operator op(EightWords a, const EightWords& b) {   \
    for (int i = 0; i < 8; ++i) a.at[i] = a.at[i] op b.at[i];          \
    return a;                                                          \
  }                                                                    \
  inline EightWords operator op(EightWords a, const std::uint32_t b) { \
    for (int i = 0; i < 8; ++i) a.at[i] = a.at[i] op b;                \
    return a;                                                          \
  }
CONDEP_OPERATOR(&)
CONDEP_OPERATOR(|)
CONDEP_OPERATOR(^)
CONDEP_OPERATOR(+)
CONDEP_OPERATOR(-)
CONDEP_OPERATOR(*)
CONDEP_OPERATOR(<<)
CONDEP_OPERATOR(>>)
#undef CONDEP_OPERATOR
#endif

CONDEP_INLINE void load(EightWords& words, const void* from) {
  std::memcpy(&words, from, sizeof words);
}
CONDEP_INLINE void repeat(EightWords& words, std::uint32_t word) {
  alignas(32) std::uint32_t copies[8];
  for (std::uint32_t& copy : copies) copy = word;
  load(words, copies);
}
CONDEP_INLINE void store(void* to, const EightWords& words) {
  std::memcpy(to, &words, sizeof words);
}

}  // namespace condep::inline runtime
