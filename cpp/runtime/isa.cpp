#include "runtime/isa.hpp"

#include <atomic>
#include <stdexcept>

#ifdef CONDEP_X86
#include <cpuid.h>
#endif

namespace condep::inline runtime {
namespace {

constexpr const char* kNames[] = {"portable", "avx2", "avx512"};

// Asks the processor itself, since clang-cl does not link what __builtin_cpu_supports needs.
Isa widest_isa() {
#ifdef CONDEP_X86
  const auto has = [](unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; };
  unsigned a = 0, b = 0, c = 0, d = 0, saved = 0;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_POPCNT) ||
      !__get_cpuid_count(7, 0, &a, &b, &c, &d))
    return Isa::portable;
  // The operating system must save the wide registers too.
  constexpr unsigned kAvxRegisters = 0x06, kAvx512Registers = 0xe0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (!has(saved, kAvxRegisters) || !has(b, bit_AVX2 | bit_BMI | bit_BMI2)) return Isa::portable;
  const bool avx512 = has(saved, kAvx512Registers) && has(c, bit_AVX512VPOPCNTDQ) &&
                      has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL);
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::portable;
#endif
}

std::atomic<Isa> active{widest_isa()};

}  // namespace

std::vector<std::string> supported_isas() {
  return {kNames, kNames + static_cast<int>(widest_isa()) + 1};
}

void select_isa(const std::string& name) {
  const auto names = supported_isas();
  std::string choices;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return active.store(static_cast<Isa>(i));
    choices += (i ? ", " : "") + names[i];
  }
  throw std::invalid_argument("CONDEP_ISA is '" + name + "', but this processor runs only " +
                              choices + ".");
}

Isa active_isa() { return active.load(std::memory_order_relaxed); }

std::string active_isa_name() { return kNames[static_cast<int>(active_isa())]; }

}  // namespace condep::inline runtime
