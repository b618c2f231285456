#include "scan/popcount.hpp"

#include <algorithm>

#ifdef CONDEP_X86
#include <immintrin.h>
#elif defined(CONDEP_NEON)
#include <arm_neon.h>
#endif

namespace condep::scan {
namespace {

// A byte of counts gains at most 8 from each word, so it holds this many words' worth.
constexpr std::size_t kWordsPerByte = 31;

#ifdef CONDEP_NEON
void count_portable(const std::uint32_t* plane, const LaneWords* partners,
                    std::span<const std::uint32_t> starts, LaneWords* counts) {
  constexpr std::size_t kParts = kLanes / 4;
  for (std::size_t g = 0; g + 1 < starts.size(); ++g) {
    uint32x4_t total[kParts] = {};
    for (std::size_t word = starts[g]; word < starts[g + 1];) {
      uint8x16_t bytes[kParts] = {};
      const std::size_t end = std::min<std::size_t>(word + kWordsPerByte, starts[g + 1]);
      for (; word < end; ++word) {
        const uint32x4_t shared = vld1q_dup_u32(plane + word);
        for (std::size_t i = 0; i < kParts; ++i) {
          const uint32x4_t both = vandq_u32(shared, vld1q_u32(partners[word].at + 4 * i));
          bytes[i] = vaddq_u8(bytes[i], vcntq_u8(vreinterpretq_u8_u32(both)));
        }
      }
      for (std::size_t i = 0; i < kParts; ++i)
        total[i] = vpadalq_u16(total[i], vpaddlq_u8(bytes[i]));
    }
    for (std::size_t i = 0; i < kParts; ++i) vst1q_u32(counts[g].at + 4 * i, total[i]);
  }
}
#else
void count_portable(const std::uint32_t* plane, const LaneWords* partners,
                    std::span<const std::uint32_t> starts, LaneWords* counts) {
  for (std::size_t g = 0; g + 1 < starts.size(); ++g) {
    LaneWords total{};
    for (std::size_t word = starts[g]; word < starts[g + 1];) {
      LaneWords bytes{};
      const std::size_t end = std::min<std::size_t>(word + kWordsPerByte, starts[g + 1]);
      for (; word < end; ++word) {
        CONDEP_EACH_LANE(lane) {
          std::uint32_t x = partners[word][lane] & plane[word];
          x -= (x >> 1) & 0x55555555;
          x = (x & 0x33333333) + ((x >> 2) & 0x33333333);
          bytes[lane] += (x + (x >> 4)) & 0x0f0f0f0f;
        }
      }
      CONDEP_EACH_LANE(lane) {
        const std::uint32_t halves = (bytes[lane] & 0x00ff00ff) + ((bytes[lane] >> 8) & 0x00ff00ff);
        total[lane] += (halves & 0xffff) + (halves >> 16);
      }
    }
    counts[g] = total;
  }
}
#endif

#ifdef CONDEP_X86
// AVX2 cannot count bits, so each half of a byte is looked up in a register.
CONDEP_AVX2 void count_avx2(const std::uint32_t* plane, const LaneWords* partners,
                            std::span<const std::uint32_t> starts, LaneWords* counts) {
  const __m256i nibble = _mm256_set1_epi8(0x0f), zero = _mm256_setzero_si256();
  const __m256i bits_of =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  for (std::size_t g = 0; g + 1 < starts.size(); ++g) {
    __m256i total[2] = {zero, zero};
    for (std::size_t word = starts[g]; word < starts[g + 1];) {
      __m256i bytes[2] = {zero, zero};
      const std::size_t end = std::min<std::size_t>(word + kWordsPerByte, starts[g + 1]);
      for (; word < end; ++word) {
        const __m256i shared = _mm256_set1_epi32(static_cast<int>(plane[word]));
        for (int half = 0; half < 2; ++half) {
          const __m256i x = shared & reinterpret_cast<const __m256i*>(partners + word)[half];
          const __m256i low = _mm256_shuffle_epi8(bits_of, x & nibble);
          const __m256i high = _mm256_shuffle_epi8(bits_of, _mm256_srli_epi16(x, 4) & nibble);
          bytes[half] = _mm256_add_epi8(bytes[half], _mm256_add_epi8(low, high));
        }
      }
      for (int half = 0; half < 2; ++half) {
        const __m256i shorts = _mm256_maddubs_epi16(bytes[half], _mm256_set1_epi8(1));
        total[half] =
            _mm256_add_epi32(total[half], _mm256_madd_epi16(shorts, _mm256_set1_epi16(1)));
      }
    }
    for (int half = 0; half < 2; ++half) reinterpret_cast<__m256i*>(counts + g)[half] = total[half];
  }
}

CONDEP_AVX512 CONDEP_INLINE __m512i shared_bits(std::uint32_t word, const LaneWords& partners) {
  return _mm512_popcnt_epi32(
      _mm512_and_epi32(_mm512_load_si512(&partners), _mm512_set1_epi32(static_cast<int>(word))));
}

CONDEP_AVX512 void count_avx512(const std::uint32_t* plane, const LaneWords* partners,
                                std::span<const std::uint32_t> starts, LaneWords* counts) {
  for (std::size_t g = 0; g + 1 < starts.size(); ++g) {
    __m512i sums[4] = {};
    std::size_t word = starts[g];
    const std::size_t end = starts[g + 1];
    for (; word + 4 <= end; word += 4)
      for (std::size_t i = 0; i < 4; ++i)
        sums[i] = _mm512_add_epi32(sums[i], shared_bits(plane[word + i], partners[word + i]));
    __m512i total =
        _mm512_add_epi32(_mm512_add_epi32(sums[0], sums[1]), _mm512_add_epi32(sums[2], sums[3]));
    for (; word < end; ++word)
      total = _mm512_add_epi32(total, shared_bits(plane[word], partners[word]));
    _mm512_store_si512(counts + g, total);
  }
}
#endif

}  // namespace

CountShared count_shared_kernel() {
#ifdef CONDEP_X86
  if (active_isa() == Isa::avx512) return count_avx512;
  if (active_isa() == Isa::avx2) return count_avx2;
#endif
  return count_portable;
}

double word_cost() { return active_isa() == Isa::avx512 ? 0.7 : 3.7; }

}  // namespace condep::scan
