#include "scan/panels.hpp"

#include <algorithm>

#include "runtime/parallel.hpp"
#include "runtime/vector.hpp"

namespace condep::scan {
namespace {

constexpr std::size_t kWordBits = 32;
constexpr std::size_t kMaxCounts = 1 << 13;  // In one table. Each takes 1 kB for a panel.

// Writes a column's number of rows in each slot and group. Returns its commonest slot, and that
// one's rows.
std::pair<std::size_t, std::size_t> find_sizes(const BitPlanes& planes, std::size_t column,
                                               std::vector<std::uint32_t>& sizes) {
  const RowGroups& groups = planes.groups();
  const std::size_t n_groups = groups.n_groups(), n_slots = planes.axis(column).n_slots();
  sizes.resize(n_slots * n_groups);
  std::ranges::copy(groups.sizes, sizes.begin());
  std::pair<std::size_t, std::size_t> commonest;
  for (std::size_t slot = n_slots; slot-- > 0;) {
    std::size_t total = 0;
    for (std::size_t g = 0; g < n_groups; ++g) {
      std::uint32_t& size = sizes[slot * n_groups + g];
      if (slot > 0)
        sizes[g] -= size = planes.plane(planes.plane_of(column, slot))[groups.n_words() + g];
      total += size;
    }
    if (total >= commonest.second) commonest = {slot, total};
  }
  return commonest;
}

// Takes `n_parts` counts, `stride` apart, from `rest`, and writes what is left.
CONDEP_INLINE void write_rest(EightWords (&rest)[2], const LaneWords* parts, std::size_t n_parts,
                              std::size_t stride, std::size_t skipped, LaneWords& out) {
  for (std::size_t i = 0; i < n_parts; ++i) {
    if (i == skipped) continue;
    for (std::size_t half = 0; half < 2; ++half) {
      EightWords part;
      load(part, parts[i * stride].at + 8 * half);
      rest[half] = rest[half] - part;
    }
  }
  store(out.at, rest[0]), store(out.at + 8, rest[1]);
}

}  // namespace

// The costs are in cycles, as timed with AVX2. Narrower vectors slow both ways alike.
bool Panels::suit(const BitPlanes& planes) {
  const std::size_t n_columns = planes.n_columns(), n_groups = planes.groups().n_groups();
  if (n_columns < kPanelWidth) return false;
  std::size_t n_rows = 0, n_listed = 0, most_slots = 0;
  for (const auto size : planes.groups().sizes) n_rows += size;
  std::vector<std::uint32_t> sizes;
  for (std::size_t column = 0; column < n_columns; ++column) {
    n_listed += n_rows - find_sizes(planes, column, sizes).second;
    most_slots = std::max(most_slots, std::size_t{planes.axis(column).n_levels} + 1);
  }
  const std::size_t n_words = planes.groups().n_words();
  if (most_slots * most_slots * n_groups > kMaxCounts ||
      n_words * kWordBits * most_slots * sizeof(PanelBits) > UINT32_MAX)
    return false;
  const auto mean = [&](std::size_t total) {
    return static_cast<double>(total) / static_cast<double>(n_columns);
  };
  const double n_planes = mean(planes.n_planes()), words = static_cast<double>(n_words);
  const double lists = n_planes * static_cast<double>(n_groups);
  const double by_panel = n_planes * (1.6 * mean(n_listed) + 6 * words + 200 * lists);
  const double by_block = n_planes * (n_planes * word_cost() * words + 20 * lists);
  // A column meets half of the others, and half a panel too many.
  return by_panel * (1 + mean(kPanelWidth)) < by_block * kPanelBlocks;
}

Panels::Panels(const BitPlanes& planes, unsigned workers)
    : planes_(planes),
      n_unused_(round_up(planes.blocks().size(), kPanelBlocks) - planes.blocks().size()),
      panels_(of(planes.blocks().size())) {
  const auto cost = 2 * static_cast<double>(planes.n_planes() * planes.groups().n_words());
  parallel_for(panels_.size(), useful_workers(workers, cost),
               [&](std::size_t index, unsigned) { transpose(index); });
}

void Panels::transpose(std::size_t index) {
  Panel& panel = panels_[index];
  const std::size_t last = planes_.blocks().first((index + 1) * kPanelBlocks - n_unused_);
  const std::size_t first = last - std::min(last, kPanelWidth);
  for (std::size_t c = first; c < last; ++c) panel.axis.widen(planes_.axis(c));
  const std::size_t n_planes = panel.axis.n_slots() - 1;
  const std::size_t n_words = planes_.groups().n_words(), n_groups = planes_.groups().n_groups();
  panel.rows.resize((n_words * kWordBits + 1) * n_planes);
  panel.totals.resize(kPanelBlocks * n_planes * n_groups);

  const std::vector<std::uint32_t> empty(n_words + n_groups);
  for (std::size_t plane = 0; plane < n_planes; ++plane) {
    checkpoint();
    std::array<const std::uint32_t*, kPanelWidth> sources;
    sources.fill(empty.data());
    for (std::size_t c = first; c < last; ++c)
      for (std::size_t slot = 1; slot < planes_.axis(c).n_slots(); ++slot)
        if (panel.axis.slot_of(planes_.axis(c), slot) == plane + 1)
          sources[kPanelWidth - (last - c)] = planes_.plane(planes_.plane_of(c, slot));
    for (std::size_t word = 0; word < n_words + n_groups; ++word) {
      LaneWords words[kPanelBlocks];
      for (std::size_t c = 0; c < kPanelWidth; ++c)
        words[c / kLanes][c % kLanes] = sources[c][word];
      if (word < n_words) {
        transpose_words(words, &panel.rows[word * kWordBits * n_planes + plane], n_planes);
      } else {
        for (std::size_t block = 0; block < kPanelBlocks; ++block)
          panel.totals[(block * n_planes + plane) * n_groups + word - n_words] = words[block];
      }
    }
  }
}

const LaneTables* PanelCounter::count(std::span<const std::uint32_t> prefix, std::size_t block) {
  if (prefix[0] != column_ || panels_.of(block) != panel_) {
    column_ = prefix[0], panel_ = panels_.of(block);
    count_panel();
  }
  const std::size_t place = panels_.place(block);
  fill_by_subtraction(place);
  tables_.counts = {counts_.data() + place * block_size_, block_size_};
  return &tables_;
}

void PanelCounter::count_panel() {
  const RowGroups& groups = planes_.groups();
  const Panels::Panel& panel = panels_[panel_];
  const std::array axes{planes_.axis(column_), panel.axis};
  const std::size_t n_groups = groups.n_groups(), n_slots = panel.axis.n_slots();
  if (!std::ranges::equal(axes, tables_.axes)) {
    tables_.axes.assign(axes.begin(), axes.end());
    tables_.list_cells();
    // An odd size spreads the blocks over the sets of the processor's cache.
    block_size_ = axes[0].n_slots() * n_slots * n_groups | 1;
    counts_.resize(std::max(counts_.size(), kPanelBlocks * block_size_));
  }
  commonest_ = find_sizes(planes_, column_, sizes_).first;
  if (n_slots == 1) return;
  tally_.set_matrix(panel.rows.data(), groups.n_words() * kWordBits, n_slots - 1);
  for (std::size_t slot = 0; slot < axes[0].n_slots(); ++slot) {
    if (slot == commonest_) continue;
    if ((unchecked_work_ += n_slots * groups.n_words()) > 100'000)
      checkpoint(), unchecked_work_ = 0;
    for (std::size_t g = 0; g < n_groups; ++g) {
      list_rows(slot, g);
      tally_.count(&counts_[(slot * n_slots + 1) * n_groups + g], n_groups, block_size_);
    }
  }
}

void PanelCounter::list_rows(std::size_t slot, std::size_t group) {
  const RowGroups& groups = planes_.groups();
  const std::size_t first = groups.first_word[group];
  const std::size_t n_words = groups.first_word[group + 1] - first;
  const auto words_of = [&](std::size_t own) {
    return planes_.plane(planes_.plane_of(column_, own)) + first;
  };
  if (slot == 0 && n_words > 0) {
    first_slot_.assign(n_words, UINT32_MAX);
    first_slot_.back() >>= n_words * kWordBits - groups.sizes[group];
    for (std::size_t other = 1; other < planes_.axis(column_).n_slots(); ++other)
      std::ranges::transform(first_slot_, std::span(words_of(other), n_words), first_slot_.begin(),
                             std::bit_xor{});
  }
  tally_.list_rows({slot == 0 ? first_slot_.data() : words_of(slot), n_words}, first * kWordBits,
                   sizes_[slot * groups.n_groups() + group]);
}

// The column's commonest slot and the partners' slot 0 have what the others leave of the margins.
void PanelCounter::fill_by_subtraction(std::size_t place) {
  const Axis own = tables_.axes[0];
  const std::size_t n_groups = planes_.groups().n_groups(), commonest = commonest_;
  const std::size_t n_planes = tables_.axes[1].n_slots() - 1, row = (n_planes + 1) * n_groups;
  const LaneWords* const totals = panels_[panel_].totals.data() + place * n_planes * n_groups;
  const std::uint32_t* const sizes = sizes_.data();
  LaneWords* const counts = counts_.data() + place * block_size_;
  vectorised([=]() CONDEP_KERNEL {
    EightWords rest[2];
    for (std::size_t i = 0; i < n_planes * n_groups; ++i) {
      load(rest[0], totals[i].at), load(rest[1], totals[i].at + 8);
      LaneWords* const first = counts + n_groups + i;
      write_rest(rest, first, own.n_slots(), row, commonest, first[commonest * row]);
    }
    for (std::size_t slot = 0; slot < own.n_levels; ++slot) {
      for (std::size_t g = 0; g < n_groups; ++g) {
        repeat(rest[0], sizes[slot * n_groups + g]), rest[1] = rest[0];
        LaneWords* const first = counts + slot * row + g;
        write_rest(rest, first + n_groups, n_planes, n_groups, SIZE_MAX, *first);
      }
    }
  });
}

}  // namespace condep::scan
