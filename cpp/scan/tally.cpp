#include "scan/tally.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "scan/adders.hpp"

namespace condep::scan {
namespace {

constexpr std::size_t kWordBits = 32;
// Rows are added in batches. A batch sets this many binary digits, and carries into the next.
constexpr std::size_t kBatchDigits = 4, kBatch = 1 << kBatchDigits;

constexpr auto kBitsInByte = [] {
  std::array<std::uint8_t, 256> counts{};
  for (unsigned byte = 0; byte < 256; ++byte)
    counts[byte] = static_cast<std::uint8_t>(std::popcount(byte));
  return counts;
}();

// Turns binary digits, `stride` apart, into a count for each column.
template <std::size_t Digits>
CONDEP_INLINE void write_counts(const PanelBits* digits, std::size_t stride, LaneWords* counts,
                                std::size_t block_stride) {
  EightWords x[kWordBits];
  CONDEP_UNROLL_FULLY
  for (std::size_t i = 0; i < Digits; ++i) load(x[i], digits + i * stride);
  transpose<Digits>(x);
  CONDEP_UNROLL_FULLY
  for (std::size_t i = 0; i < kWordBits; ++i)
    store(counts[i / 2 * block_stride].at + i % 2 * 8, x[i]);
}

// Writes the lowest digits of the rows' sum, and a row of carries for each batch. Those may take
// the place of rows that have been read.
CONDEP_INLINE void add_batches(const PanelBits* matrix, std::size_t n_planes,
                               const std::uint32_t* rows, std::size_t n_batches, PanelBits* digits,
                               PanelBits* carries) {
  for (std::size_t batch = 0; batch < n_batches; ++batch, rows += kBatch) {
    for (std::size_t plane = 0; plane < n_planes; ++plane) {
      EightWords own[kBatchDigits] = {}, carry;
      if (batch > 0) {
        CONDEP_UNROLL_FULLY
        for (std::size_t i = 0; i < kBatchDigits; ++i) load(own[i], digits + i * n_planes + plane);
      }
      add_rows<kBatchDigits>(reinterpret_cast<const char*>(matrix + plane), rows, own, carry);
      CONDEP_UNROLL_FULLY
      for (std::size_t i = 0; i < kBatchDigits; ++i) store(digits + i * n_planes + plane, own[i]);
      store(carries++, carry);
    }
  }
}

CONDEP_INLINE void clear(PanelBits* first, PanelBits* last) {
  for (const EightWords zero{}; first < last; ++first) store(first, zero);
}

}  // namespace

void transpose_words(const LaneWords (&words)[kPanelBlocks], PanelBits* rows, std::size_t stride) {
  vectorised([&]() CONDEP_KERNEL {
    EightWords x[kWordBits];
    std::memcpy(x, words, sizeof x);
    transpose<kWordBits>(x);
    for (std::size_t row = 0; row < kWordBits; ++row) store(rows + row * stride, x[row]);
  });
}

void RowTally::set_matrix(const PanelBits* matrix, std::size_t n_rows, std::size_t n_planes) {
  matrix_ = matrix;
  if (n_planes == n_planes_ && n_rows * row_size_ == zero_row_) return;
  n_planes_ = n_planes;
  row_size_ = static_cast<std::uint32_t>(n_planes * sizeof(PanelBits));
  zero_row_ = static_cast<std::uint32_t>(n_rows * row_size_);
  listed_.resize(n_rows + kBatch);
  in_order_.resize(round_up(n_rows / kBatch + 1, kBatch));
  for (std::uint32_t row = 0; row < in_order_.size(); ++row) in_order_[row] = row * row_size_;
  carries_.resize(in_order_.size() * n_planes);
  digits_.resize(kWordBits * n_planes);
  rows_of_byte_.resize(256);
  for (unsigned byte = 0; byte < 256; ++byte)
    for (unsigned bits = byte, i = 0; bits; bits &= bits - 1)
      rows_of_byte_[byte].at[i++] = static_cast<std::uint32_t>(std::countr_zero(bits)) * row_size_;
}

// Both loops write past the rows that they find, so as not to branch on how many those are.
void RowTally::list_rows(std::span<const std::uint32_t> words, std::size_t first_row,
                         std::size_t count) {
  n_listed_ = count;
  vectorised([=, this]() CONDEP_KERNEL {
    std::uint32_t* next = listed_.data();
    const std::uint32_t row_size = row_size_, zero_row = zero_row_;
    auto first = static_cast<std::uint32_t>(first_row * row_size);
    if (count <= words.size()) {
      for (std::uint32_t bits : words) {
        do {
          for (int i = 0; i < 2; ++i, bits &= bits - 1) {
            *next = first + static_cast<std::uint32_t>(std::countr_zero(bits)) * row_size;
            next += bits != 0;
          }
        } while (bits);
        first += kWordBits * row_size;
      }
    } else {
      const PanelBits* const rows_of_byte = rows_of_byte_.data();
      EightWords firsts, step, rows;
      repeat(firsts, first), repeat(step, 8 * row_size);
      for (const std::uint32_t bits : words) {
        for (unsigned shift = 0; shift < kWordBits; shift += 8) {
          const std::uint32_t byte = bits >> shift & 255;
          load(rows, rows_of_byte + byte);
          store(next, rows + firsts);
          next += kBitsInByte[byte];
          firsts = firsts + step;
        }
      }
    }
    std::fill_n(next, kBatch, zero_row);
  });
}

void RowTally::count(LaneWords* counts, std::size_t plane_stride, std::size_t block_stride) {
  vectorised([=, this]() CONDEP_KERNEL {
    const std::size_t n_planes = n_planes_;
    const PanelBits* matrix = matrix_;
    const std::uint32_t* rows = listed_.data();
    PanelBits *const digits = digits_.data(), *const carries = carries_.data();
    // The carries are summed in their turn, until a sum has too few rows to carry.
    std::size_t n_digits = 0;
    for (std::size_t n_rows = n_listed_; n_rows > 0; n_rows /= kBatch, n_digits += kBatchDigits) {
      const std::size_t n_terms = (n_listed_ - 1) / (std::size_t{1} << n_digits) + 1;
      const std::size_t n_batches = round_up(n_terms, kBatch) / kBatch;
      if (n_digits > 0)
        clear(carries + n_terms * n_planes, carries + n_batches * kBatch * n_planes);
      add_batches(matrix, n_planes, rows, n_batches, digits + n_digits * n_planes, carries);
      matrix = carries, rows = in_order_.data();
    }
    const std::size_t n_read = n_digits <= 8 ? 8 : n_digits <= 12 ? 12 : kWordBits;
    clear(digits + n_digits * n_planes, digits + n_read * n_planes);
    for (std::size_t plane = 0; plane < n_planes; ++plane) {
      LaneWords* const own = counts + plane * plane_stride;
      if (n_read == 8)
        write_counts<8>(digits + plane, n_planes, own, block_stride);
      else if (n_read == 12)
        write_counts<12>(digits + plane, n_planes, own, block_stride);
      else
        write_counts<kWordBits>(digits + plane, n_planes, own, block_stride);
    }
  });
}

}  // namespace condep::scan
