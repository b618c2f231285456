#include "scan/planes.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "runtime/parallel.hpp"
#include "tables/cells.hpp"

namespace condep::scan {
namespace {

constexpr std::size_t kWordBits = 32;

Axis axis_of(const Column& column) {
  if (!BitPlanes::holds(column)) return {};
  return {std::max(column.n_levels, 1u), column.has_missing};
}

// One bit for each of 32 codes below 128 that equals `code`, found eight at a time.
CONDEP_INLINE std::uint32_t mark_equal(const std::uint8_t* codes, std::uint64_t code) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t marks = 0;
  for (std::size_t part = 0; part < 4; ++part) {
    std::uint64_t bytes;
    std::memcpy(&bytes, codes + 8 * part, 8);
    marks |= (~((bytes ^ (code * kOnes)) + 0x7f * kOnes) & (0x80 * kOnes)) >> (7 - part);
  }
  auto word = static_cast<std::uint32_t>(marks | (marks >> 28));
  // Two swaps bring the bits into the order of the codes.
  std::uint32_t differing = (word ^ word >> 7) & 0x00aa00aa;
  word ^= differing ^ differing << 7;
  differing = (word ^ word >> 14) & 0x0000cccc;
  return word ^ differing ^ differing << 14;
}

}  // namespace

RowGroups::RowGroups(std::size_t n_rows, std::span<const Column> given, const Column* target)
    : group_of_row(n_rows) {
  std::vector<Column> columns(given.begin(), given.end());
  if (target) columns.push_back(*target);
  if (columns.empty()) {
    sizes = {static_cast<std::uint32_t>(n_rows)};
  } else {
    Cells cells = find_cells({columns, columns.size() - 1, {}}, group_of_row);
    for (const Count size : cells.count) sizes.push_back(static_cast<std::uint32_t>(size));
    first_group = std::move(cells.stratum_start);
  }
  if (!target) {
    first_group.resize(sizes.size() + 1);
    std::iota(first_group.begin(), first_group.end(), 0u);
  }
  for (const auto size : sizes)
    first_word.push_back(first_word.back() +
                         static_cast<std::uint32_t>((size + kWordBits - 1) / kWordBits));
}

bool BitPlanes::suit(std::span<const Column> columns, const RowGroups& groups) {
  const std::size_t n_rows = groups.group_of_row.size();
  std::size_t n_planes = 0;
  for (const Column& column : columns) n_planes += axis_of(column).n_slots() - 1;
  const std::size_t bytes = 8 * n_planes * (groups.n_words() + groups.n_groups());
  return groups.n_words() > 0 && n_rows < INT32_MAX &&
         (bytes <= (std::size_t{1} << 28) || 16 * groups.n_groups() <= n_rows);
}

BitPlanes::BitPlanes(std::span<const Column> columns, RowGroups groups, unsigned workers)
    : groups_(std::move(groups)),
      blocks_(columns.size()),
      stride_(groups_.n_words() + groups_.n_groups()) {
  for (const Column& column : columns)
    first_plane_.push_back(first_plane_.back() + axes_.emplace_back(axis_of(column)).n_slots() - 1);
  // Left unset, so that the threads share the cost of touching the memory.
  planes_.reset(new std::uint32_t[n_planes() * stride_]);

  std::vector<std::uint32_t> rows(groups_.n_words() * kWordBits, RowGroups::kNoRow);
  std::vector<std::uint32_t> filled(groups_.n_groups());
  for (std::uint32_t row = 0; row < groups_.group_of_row.size(); ++row)
    if (const auto group = groups_.group_of_row[row]; group < filled.size())
      rows[groups_.first_word[group] * kWordBits + filled[group]++] = row;

  const double cost = 0.5 * static_cast<double>(rows.size() * columns.size());
  parallel_for(blocks_.size(), useful_workers(workers, cost), [&](std::size_t block, unsigned) {
    std::vector<std::uint8_t> sorted(rows.size(), 127);
    for (std::size_t c = blocks_.first(block); c < blocks_.first(block + 1); ++c)
      if (holds(columns[c])) pack(columns[c], c, rows, sorted);
  });
}

void BitPlanes::pack(const Column& column, std::size_t index, std::span<const std::uint32_t> rows,
                     std::vector<std::uint8_t>& sorted) {
  checkpoint();
  const auto* codes = static_cast<const std::uint8_t*>(column.codes);
  for (std::size_t g = 0; g < groups_.n_groups(); ++g) {
    const std::size_t first = groups_.first_word[g] * kWordBits, size = groups_.sizes[g];
    std::transform(rows.data() + first, rows.data() + first + size, sorted.data() + first,
                   [codes](std::uint32_t row) { return codes[row]; });
  }
  const std::size_t n_words = groups_.n_words();
  const std::uint8_t* in_order = sorted.data();
  vectorised([&]() CONDEP_KERNEL {
    for (std::size_t slot = 1; slot < axes_[index].n_slots(); ++slot) {
      std::uint32_t* words = planes_.get() + plane_of(index, slot) * stride_;
      const std::uint64_t code = std::min<std::uint64_t>(slot, column.n_levels);
      for (std::size_t g = 0; g < groups_.n_groups(); ++g)
        words[n_words + g] = write_group(words, groups_, g, [&](std::size_t word) CONDEP_KERNEL {
          return mark_equal(in_order + word * kWordBits, code);
        });
    }
  });
}

BlockPlanes::BlockPlanes(const BitPlanes& planes, unsigned workers)
    : planes_(planes), axes_(planes.blocks().size()) {
  for (std::size_t c = 0; c < planes.n_columns(); ++c)
    axes_[planes.blocks().of(c)].widen(planes.axis(c));
  for (const Axis shared : axes_)
    first_plane_.push_back(first_plane_.back() + shared.n_slots() - 1);
  words_.reset(new LaneWords[first_plane_.back() * planes.stride()]);
  const auto cost = 2 * static_cast<double>(planes.n_planes() * planes.stride());
  parallel_for(axes_.size(), useful_workers(workers, cost),
               [&](std::size_t block, unsigned) { interleave(block); });
}

void BlockPlanes::interleave(std::size_t block) {
  const Blocks& blocks = planes_.blocks();
  const std::size_t stride = planes_.stride();
  LaneWords* first = words_.get() + first_plane_[block] * stride;
  std::fill_n(first, (axes_[block].n_slots() - 1) * stride, LaneWords{});
  for (std::size_t c = blocks.first(block); c < blocks.first(block + 1); ++c) {
    const std::size_t lane = blocks.lane(c);
    for (std::size_t slot = 1; slot < planes_.axis(c).n_slots(); ++slot) {
      const std::uint32_t* words = planes_.plane(planes_.plane_of(c, slot));
      LaneWords* out = first + (axes_[block].slot_of(planes_.axis(c), slot) - 1) * stride;
      for (std::size_t word = 0; word < stride; ++word) out[word][lane] = words[word];
    }
  }
}

}  // namespace condep::scan
