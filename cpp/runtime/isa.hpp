#pragma once
#include <string>
#include <vector>

// clang-cl has GCC's attributes, but does not say that it is GCC.
#if defined(__GNUC__) || defined(__clang__)
#define CONDEP_GNU 1
#define CONDEP_INLINE inline __attribute__((always_inline))
#define CONDEP_KERNEL __attribute__((always_inline))
#else
#define CONDEP_INLINE __forceinline
#define CONDEP_KERNEL
#endif

// Every 64-bit Arm processor has NEON, so there it is part of the portable path.
#if defined(__aarch64__) || defined(_M_ARM64)
#define CONDEP_NEON 1
#endif

// Before version 19, clang-cl hides the intrinsics that the whole build may not use.
#if defined(CONDEP_GNU) && defined(__x86_64__) && (!defined(_MSC_VER) || __clang_major__ >= 19)
#define CONDEP_X86 1
#define CONDEP_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define CONDEP_AVX512                                                   \
  __attribute__((                                                       \
      target("avx2,bmi,bmi2,popcnt,avx512f,avx512dq,avx512bw,avx512vl," \
             "avx512vpopcntdq")))
#endif

namespace condep::inline runtime {

enum class Isa { portable, avx2, avx512 };

// The paths that this processor can run, narrowest first.
[[nodiscard]] std::vector<std::string> supported_isas();

// Switches every kernel to one path. Throws if the processor lacks it.
void select_isa(const std::string& name);

// The widest supported path, unless select_isa chose another.
[[nodiscard]] Isa active_isa();
[[nodiscard]] std::string active_isa_name();

#ifdef CONDEP_X86
template <class Body>
CONDEP_AVX2 void run_avx2(const Body& body) {
  body();
}

template <class Body>
CONDEP_AVX512 void run_avx512(const Body& body) {
  body();
}
#endif

// Compiles a body once for each instruction set, and runs the active one:
//
//   vectorised([&]() CONDEP_KERNEL { plain_loops(...); });
//
// Only what is inlined gets the wide instructions, so mark the loops CONDEP_INLINE. Nothing wide
// can then leak into shared functions, and all paths compute the same values.
template <class Body>
void vectorised(const Body& body) {
#ifdef CONDEP_X86
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return run_avx512(body);
  if (isa == Isa::avx2) return run_avx2(body);
#endif
  body();
}

}  // namespace condep::inline runtime
