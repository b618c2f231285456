#include "epistasis/screen/counting.hpp"

#include <algorithm>

#ifdef CONDEP_X86
#include <immintrin.h>
#elif defined(__aarch64__) || defined(_M_ARM64)
#define CONDEP_NEON_TABLES 1
#include <arm_neon.h>
#endif

namespace condep::epistasis {
namespace {

using Bands = std::span<const Band>;

[[maybe_unused]] void sum_portable(const Offset* bytes, std::size_t n_planes,
                                   const Nibbles* nibbles, std::size_t n_partner_planes,
                                   Bands bands, SharedSums& sums) {
  const std::size_t n_bytes = bands.back().end;
  for (std::size_t a = 0; a < n_planes; ++a) std::fill_n(sums[a].data(), n_partner_planes, Sums{});
  std::size_t first = 0;
  for (const Band& band : bands) {
    for (std::size_t a = 0; a < n_planes; ++a) {
      for (std::size_t b = 0; b < n_partner_planes; ++b) {
        std::uint16_t counts[kLanes] = {};
        for (std::size_t i = first; i < band.end; ++i) {
          const auto own = static_cast<std::uint8_t>(bytes[a * n_bytes + i] / sizeof(Nibbles));
          if (!own) continue;
          const auto& halves = nibbles[b * n_bytes + i].at;
          CONDEP_EACH_LANE(lane) {
            auto x = static_cast<std::uint8_t>((halves[0][lane] | halves[1][lane] << 4) & own);
            x = static_cast<std::uint8_t>(x - (x >> 1 & 0x55));
            x = static_cast<std::uint8_t>((x & 0x33) + (x >> 2 & 0x33));
            counts[lane] += static_cast<std::uint8_t>((x + (x >> 4)) & 0x0f);
          }
        }
        CONDEP_EACH_LANE(lane) {
          sums[a][b].weight[lane] += counts[lane] * band.weight;
          sums[a][b].score[lane] += counts[lane] * band.score;
        }
      }
    }
    first = band.end;
  }
}

#ifdef CONDEP_X86
CONDEP_AVX2 CONDEP_INLINE __m256i load(const void* nibbles) {
  return _mm256_load_si256(static_cast<const __m256i*>(nibbles));
}

// The column's byte picks a table, in which one shuffle looks up eight rows of sixteen partners.
template <std::size_t A, std::size_t B>
CONDEP_AVX2 CONDEP_INLINE void count_band(const Offset* bytes, const Nibbles* nibbles,
                                          std::size_t n_bytes, std::size_t first, std::size_t end,
                                          __m256i (&out)[A][B]) {
  __m256i counts[A][B] = {};
  const auto* tables = reinterpret_cast<const char*>(kShared.data());
#pragma GCC unroll 2
  for (std::size_t i = first; i < end; ++i) {
    for (std::size_t a = 0; a < A; ++a) {
      const __m256i table = load(tables + bytes[a * n_bytes + i]);
      for (std::size_t b = 0; b < B; ++b)
        counts[a][b] = _mm256_add_epi8(counts[a][b],
                                       _mm256_shuffle_epi8(table, load(nibbles + b * n_bytes + i)));
    }
  }
  // Each lane's two halves are brought side by side, and added.
  const __m256i order = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15));
  for (std::size_t a = 0; a < A; ++a) {
    for (std::size_t b = 0; b < B; ++b) {
      const __m256i near = _mm256_permute4x64_epi64(counts[a][b], 0b11011000);
      out[a][b] = _mm256_maddubs_epi16(_mm256_shuffle_epi8(near, order), _mm256_set1_epi8(1));
    }
  }
}

CONDEP_AVX2 CONDEP_INLINE __m256i both(std::int16_t low, std::int16_t high) {
  return _mm256_unpacklo_epi16(_mm256_set1_epi16(low), _mm256_set1_epi16(high));
}

// Bands go in twos, since one instruction weighs two counts.
template <std::size_t A, std::size_t B>
CONDEP_AVX2 void sum_avx2(const Offset* bytes, const Nibbles* nibbles, Bands bands,
                          SharedSums& sums) {
  __m256i totals[A][B][2][2] = {};
  std::size_t first = 0;
  for (std::size_t g = 0; g < bands.size(); g += 2) {
    const Band one = bands[g], other = bands[std::min(g + 1, bands.size() - 1)];
    __m256i counts[2][A][B];
    count_band(bytes, nibbles, bands.back().end, first, one.end, counts[0]);
    count_band(bytes, nibbles, bands.back().end, one.end, other.end, counts[1]);
    first = other.end;
    const __m256i factors[] = {both(one.weight, other.weight), both(one.score, other.score)};
    for (std::size_t a = 0; a < A; ++a) {
      for (std::size_t b = 0; b < B; ++b) {
        const __m256i pairs[] = {_mm256_unpacklo_epi16(counts[0][a][b], counts[1][a][b]),
                                 _mm256_unpackhi_epi16(counts[0][a][b], counts[1][a][b])};
        for (std::size_t k = 0; k < 4; ++k) {
          __m256i& total = totals[a][b][k / 2][k % 2];
          total = _mm256_add_epi32(total, _mm256_madd_epi16(pairs[k % 2], factors[k / 2]));
        }
      }
    }
  }
  for (std::size_t a = 0; a < A; ++a) {
    for (std::size_t b = 0; b < B; ++b) {
      for (std::size_t k = 0; k < 2; ++k) {
        auto* out = reinterpret_cast<__m256i*>(k ? &sums[a][b].score : &sums[a][b].weight);
        out[0] = _mm256_permute2x128_si256(totals[a][b][k][0], totals[a][b][k][1], 0x20);
        out[1] = _mm256_permute2x128_si256(totals[a][b][k][0], totals[a][b][k][1], 0x31);
      }
    }
  }
}

template <std::size_t A>
constexpr std::array kByPartnerPlanes{sum_avx2<A, 1>, sum_avx2<A, 2>, sum_avx2<A, 3>};
#elif defined(CONDEP_NEON_TABLES)
// As with AVX2, but each half of a byte has a look-up of its own.
template <std::size_t A, std::size_t B>
void sum_neon(const Offset* bytes, const Nibbles* nibbles, Bands bands, SharedSums& sums) {
  const std::size_t n_bytes = bands.back().end;
  for (std::size_t a = 0; a < A; ++a) std::fill_n(sums[a].data(), B, Sums{});
  std::size_t i = 0;
  for (const Band& band : bands) {
    uint8x16_t counts[A][B][2] = {};
    for (; i < band.end; ++i) {
      for (std::size_t a = 0; a < A; ++a) {
        const Nibbles& tables = kShared[bytes[a * n_bytes + i] / sizeof(Nibbles)];
        for (std::size_t half = 0; half < 2; ++half) {
          const uint8x16_t table = vld1q_u8(tables.at[half]);
          for (std::size_t b = 0; b < B; ++b) {
            const uint8x16_t found = vqtbl1q_u8(table, vld1q_u8(nibbles[b * n_bytes + i].at[half]));
            counts[a][b][half] = vaddq_u8(counts[a][b][half], found);
          }
        }
      }
    }
    for (std::size_t a = 0; a < A; ++a) {
      for (std::size_t b = 0; b < B; ++b) {
        const auto& [low, high] = counts[a][b];
        const int16x8_t first =
            vreinterpretq_s16_u16(vaddl_u8(vget_low_u8(low), vget_low_u8(high)));
        const int16x8_t last = vreinterpretq_s16_u16(vaddl_high_u8(low, high));
        const auto add = [&](std::int32_t* total, std::int16_t factor) {
          for (const int16x8_t eight : {first, last}) {
            vst1q_s32(total, vmlal_n_s16(vld1q_s32(total), vget_low_s16(eight), factor));
            vst1q_s32(total + 4, vmlal_high_n_s16(vld1q_s32(total + 4), eight, factor));
            total += 8;
          }
        };
        add(sums[a][b].weight.at, band.weight), add(sums[a][b].score.at, band.score);
      }
    }
  }
}

template <std::size_t A>
constexpr std::array kByPartnerPlanes{sum_neon<A, 1>, sum_neon<A, 2>, sum_neon<A, 3>};
#endif

}  // namespace

void sum_shared(const Offset* bytes, std::size_t n_planes, const Nibbles* nibbles,
                std::size_t n_partner_planes, Bands bands, SharedSums& sums) {
#ifdef CONDEP_X86
  if (active_isa() == Isa::portable)
    return sum_portable(bytes, n_planes, nibbles, n_partner_planes, bands, sums);
#endif
#if defined(CONDEP_X86) || defined(CONDEP_NEON_TABLES)
  static constexpr std::array kKernels{kByPartnerPlanes<1>, kByPartnerPlanes<2>,
                                       kByPartnerPlanes<3>};
  kKernels[n_planes - 1][n_partner_planes - 1](bytes, nibbles, bands, sums);
#else
  sum_portable(bytes, n_planes, nibbles, n_partner_planes, bands, sums);
#endif
}

}  // namespace condep::epistasis
