#include "tables/planes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "runtime/isa.hpp"

namespace condep::inline tables {
namespace {

using Word = std::uint64_t;

constexpr std::size_t kFewestRows = 384, kManyRows = 2048, kMaxColumns = 8, kBlockWords = 512;
constexpr std::uint32_t kMaxCodes = 8;  // So planes at most double a column's memory.
constexpr int kUsesBeforePacking = 3;

std::size_t words_for(std::size_t n_rows) { return (n_rows + 511) / 512 * 8; }

// Bit 8i + k of a word stands for row 8k + i. Counting does not mind the order.
CONDEP_INLINE Word pack_word(const std::uint8_t* codes, std::uint32_t code) {
  constexpr Word kLowBits = 0x0101010101010101;
  Word bits = 0;
  for (std::size_t k = 0; k < 8; ++k) {
    Word eight;
    std::memcpy(&eight, codes + 8 * k, 8);
    const Word differs = ((eight ^ code * kLowBits) + 0x7f * kLowBits) >> 7;
    bits |= (~differs & kLowBits) << k;
  }
  return bits;
}

std::vector<PlaneCache::Line> pack(const Column& column) {
  const std::size_t n_lines = words_for(column.n_rows) / 8, n_whole = column.n_rows / 64;
  const auto* codes = static_cast<const std::uint8_t*>(column.codes);
  std::uint8_t padded[64];
  std::fill(std::copy(codes + 64 * n_whole, codes + column.n_rows, padded), padded + 64, kMaxCodes);
  std::vector<PlaneCache::Line> lines(n_lines * column.n_codes());
  for (std::size_t word = 0; 64 * word < column.n_rows; ++word)
    for (std::uint32_t code = 0; code < column.n_codes(); ++code)
      lines[code * n_lines + word / 8].words[word % 8] =
          pack_word(word < n_whole ? codes + 64 * word : padded, code);
  return lines;
}

template <bool Keep>
CONDEP_INLINE Count intersect(const Word* a, const Word* b, Word* __restrict both,
                              std::size_t n_lines) {
  Word count = 0;
  for (std::size_t i = 0; i < 8 * n_lines; ++i) {
    if (Keep) both[i] = a[i] & b[i];
    count += static_cast<Word>(std::popcount(a[i] & b[i]));
  }
  return static_cast<Count>(count);
}

// Walks the tree of all columns but the last, and skips the branches that hold no row.
CONDEP_INLINE void add_block(std::span<const Column> columns, std::span<const Word* const> planes,
                             std::size_t first_word, std::size_t n_lines, Count* counts) {
  alignas(64) Word rows[kMaxColumns - 1][kBlockWords];
  const std::size_t stride = words_for(columns[0].n_rows), leaf = columns.size() - 1;
  const auto plane = [&](std::size_t column, std::size_t code)
                         CONDEP_KERNEL { return planes[column] + code * stride + first_word; };
  std::size_t codes[kMaxColumns] = {}, keys[kMaxColumns] = {};
  for (std::size_t depth = 0;;) {
    if (codes[depth] == columns[depth].n_codes()) {
      if (depth == 0) return;
      codes[depth--] = 0;
      continue;
    }
    const std::size_t code = codes[depth]++;
    const Word* own = plane(depth, code);
    Count left = intersect<true>(depth ? rows[depth - 1] : own, own, rows[depth], n_lines);
    if (left == 0) continue;
    keys[depth + 1] = (keys[depth] + code) * columns[depth + 1].n_codes();
    if (depth + 1 < leaf) {
      ++depth;
      continue;
    }
    Count* cell = counts + keys[leaf];
    const std::size_t last = columns[leaf].n_codes() - 1;
    for (std::size_t other = 0; other < last && left > 0; ++other) {
      const Count found = intersect<false>(rows[depth], plane(leaf, other), nullptr, n_lines);
      cell[other] += found, left -= found;
    }
    cell[last] += left;
  }
}

}  // namespace

const Word* PlaneCache::request(const Column& column) {
  const std::vector<Line>* lines = lines_.load();
  if (!lines) {
    if (++n_requests_ < kUsesBeforePacking) return nullptr;
    // Racing threads pack equal copies, and the first is kept.
    auto packed = std::make_unique<const std::vector<Line>>(pack(column));
    if (lines_.compare_exchange_strong(lines, packed.get())) lines = packed.release();
  }
  return reinterpret_cast<const Word*>(lines->data());
}

std::vector<const Word*> planes_to_count(const Sample& sample) {
  const auto columns = sample.columns;
  if (!sample.weights.empty() || sample.n_rows() < kFewestRows || columns.size() < 2 ||
      columns.size() > kMaxColumns)
    return {};
  std::size_t n_keys = 1;
  for (const Column& column : columns) {
    if (!column.planes || column.n_codes() > kMaxCodes) return {};
    n_keys *= column.n_codes();
  }
  // The most combinations at which counting bits still wins, on each instruction set.
  constexpr std::size_t kMaxKeys[] = {8, 64, 400};
  // In few rows, each combination's fixed cost counts too.
  const std::size_t most = kMaxKeys[static_cast<int>(active_isa())];
  if (n_keys > (sample.n_rows() < kManyRows ? std::min(most, sample.n_rows() / 32) : most))
    return {};
  std::vector<const Word*> planes(columns.size());
  std::ranges::transform(columns, planes.begin(), [](auto& c) { return c.planes->request(c); });
  if (std::ranges::count(planes, nullptr) > 0) return {};
  return planes;
}

void add_planes(const Sample& sample, std::span<const Word* const> planes, std::size_t first,
                std::size_t last, Count* counts) {
  const std::size_t end = words_for(last);
  for (std::size_t word = first / 64; word < end; word += kBlockWords) {
    const std::size_t n_lines = std::min(kBlockWords, end - word) / 8;
    vectorised([&]() CONDEP_KERNEL { add_block(sample.columns, planes, word, n_lines, counts); });
  }
}

}  // namespace condep::inline tables
