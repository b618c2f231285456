#include "epistasis/screen/carriers.hpp"

#include <algorithm>

#include "scan/adders.hpp"

namespace condep::epistasis {
namespace {

using scan::PanelBits;

constexpr std::uint32_t kRowSize = kPanelPlanes * sizeof(PanelBits);
constexpr std::uint32_t kDigits = 8, kBatchDigits = 3, kBatch = 1 << kBatchDigits;
constexpr std::uint32_t kLongestRun = (1 << kDigits) - kBatch;

// The offsets of the rows that each byte marks.
constexpr auto kRowsOfByte = [] {
  std::array<PanelBits, 256> rows{};
  for (unsigned byte = 0; byte < 256; ++byte)
    for (unsigned bits = byte, i = 0; bits; bits &= bits - 1)
      rows[byte].at[i++] = static_cast<std::uint32_t>(std::countr_zero(bits)) * kRowSize;
  return rows;
}();

}  // namespace

void CarrierSums::list(const Offset* bytes, std::uint32_t zero_row, std::span<const Band> bands) {
  listed_.resize(8 * std::size_t{bands.back().end} + kBatch * (bands.size() + 1));
  runs_.clear();
  vectorised([=, this]() CONDEP_KERNEL {
    std::uint32_t* const listed = listed_.data();
    const Offset* next = bytes;
    EightWords firsts{}, rows, padding;
    repeat(padding, zero_row);
    std::size_t size = 0;
    for (const Band band : bands) {
      const auto start = static_cast<std::uint32_t>(size);
      for (const Offset* end = bytes + band.end; next < end; ++next) {
        const std::size_t offset = *next;
        static_assert(sizeof(PanelBits) == sizeof(Nibbles));
        load(rows, reinterpret_cast<const char*>(kRowsOfByte.data()) + offset);
        store(listed + size, rows + firsts);
        size += kCounts[offset / sizeof(Nibbles)], firsts = firsts + 8 * kRowSize;
      }
      store(listed + size, padding);
      size = round_up(size, kBatch);
      for (std::uint32_t first = start; first < size; first += kLongestRun)
        runs_.push_back({first, lesser(first + kLongestRun, static_cast<std::uint32_t>(size)),
                         static_cast<std::uint32_t>(band.weight),
                         static_cast<std::uint32_t>(band.score)});
    }
  });
}

void CarrierSums::tally(const PanelBits* panel) {
  counts_.resize(std::max(counts_.size(), runs_.size() * kPanelPlanes * kDigits));
  vectorised([=, this]() CONDEP_KERNEL {
    const std::uint32_t* const listed = listed_.data();
    PanelBits* counts = counts_.data();
    for (const Run run : runs_) {
      for (std::size_t plane = 0; plane < kPanelPlanes; ++plane) {
        EightWords digits[kDigits] = {}, carry;
        for (const auto* rows = listed + run.first; rows < listed + run.end; rows += kBatch) {
          scan::add_rows<kBatchDigits>(reinterpret_cast<const char*>(panel + plane), rows, digits,
                                       carry);
          CONDEP_UNROLL_FULLY
          for (std::size_t i = kBatchDigits; i < kDigits; ++i) {
            const EightWords before = digits[i];
            digits[i] = before ^ carry, carry = before & carry;
          }
        }
        scan::transpose<kDigits>(digits);
        CONDEP_UNROLL_FULLY
        for (std::size_t i = 0; i < kDigits; ++i) store(counts++, digits[i]);
      }
    }
  });
}

// Byte j of word k of the i-th counts is that of partner 64 j + 8 i + k. Negative scores wrap
// around, and come out right.
void CarrierSums::weigh(std::size_t own_plane) {
  vectorised([=, this]() CONDEP_KERNEL {
    for (std::size_t plane = 0; plane < kPanelPlanes; ++plane) {
      for (std::size_t i = 0; i < kDigits; ++i) {
        EightWords weights[4] = {}, scores[4] = {}, bytes;
        std::size_t at = plane * kDigits + i;
        for (const Run& run : runs_) {
          load(bytes, &counts_[at]), at += kPanelPlanes * kDigits;
          CONDEP_UNROLL_FULLY
          for (std::uint32_t j = 0; j < 4; ++j) {
            const EightWords count = (bytes >> 8 * j) & 255u;
            weights[j] = weights[j] + count * run.weight, scores[j] = scores[j] + count * run.score;
          }
        }
        CONDEP_UNROLL_FULLY
        for (std::size_t j = 0; j < 4; ++j) {
          Sums& sums = sums_[4 * j + i / 2][own_plane][plane];
          store(sums.weight.at + i % 2 * 8, weights[j]),
              store(sums.score.at + i % 2 * 8, scores[j]);
        }
      }
    }
  });
}

void CarrierSums::count(const Offset* bytes, std::span<const PanelBits> panel,
                        std::span<const Band> bands) {
  for (std::size_t plane = 0; plane < kPanelPlanes; ++plane) {
    list(bytes + plane * bands.back().end,
         static_cast<std::uint32_t>(panel.size_bytes() - kRowSize), bands);
    tally(panel.data());
    weigh(plane);
  }
}

}  // namespace condep::epistasis
