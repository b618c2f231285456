#include "scan/counter.hpp"

#include <algorithm>

#include "runtime/parallel.hpp"

namespace condep::scan {
namespace {

constexpr std::size_t kNoPlane = SIZE_MAX;
constexpr double kMaxCounts = 1 << 16;
constexpr std::size_t kMaxCachedCounts = 1 << 16;

}  // namespace

void LaneTables::list_cells() {
  std::vector<std::uint32_t> digits(axes.size());
  cells.clear();
  levels.clear();
  common_levels = axes[0].n_levels;
  for (const Axis axis : axes)
    if (axis.n_levels != axes[0].n_levels) common_levels = 0;
  for (bool more = true; more;) {
    std::size_t start = 0;
    std::uint32_t first_level = 0;
    for (std::size_t j = 0; j < axes.size(); first_level += axes[j++].n_levels) {
      start = start * axes[j].n_slots() + digits[j];
      levels.push_back(first_level + digits[j]);
    }
    cells.push_back(static_cast<std::uint32_t>(start * groups.n_groups()));
    more = false;
    for (std::size_t j = axes.size(); !more && j-- > 0;)
      if (!(more = ++digits[j] < axes[j].n_levels)) digits[j] = 0;
  }
}

const LaneTables* LaneCounter::count(std::span<const std::uint32_t> prefix, std::size_t block) {
  if (!prepare(prefix, block)) return nullptr;
  unchecked_cycles_ += cycles_;
  if (unchecked_cycles_ > 1'000'000) checkpoint(), unchecked_cycles_ = 0;
  tables_.counts = counts_;
  next_ = counts_.data();
  fill(prefix, nullptr, kNoPlane);
  subtract_slots();
  return &tables_;
}

bool LaneCounter::prepare(std::span<const std::uint32_t> prefix, std::size_t block) {
  const RowGroups& groups = planes_.groups();
  auto& axes = tables_.axes;
  bool is_new = axes.empty();
  axes.resize(prefix.size() + 1);
  for (std::size_t j = 0; j < axes.size(); ++j) {
    const Axis axis = j < prefix.size() ? planes_.axis(prefix[j]) : partners_.axis(block);
    is_new |= axis != axes[j];
    axes[j] = axis;
  }
  if (block != block_) {
    block_ = block;
    chunk_ = axes.back().n_slots() * groups.n_groups();
    if (prefix.size() > 1) {
      cached_planes_.assign(std::min(planes_.n_planes(), kMaxCachedCounts / chunk_), kNoPlane);
      cache_.resize(std::max(cache_.size(), cached_planes_.size() * chunk_));
    }
  }
  if (!is_new) return is_worthwhile_;

  double slots = 1;
  for (const Axis axis : axes) slots *= static_cast<double>(axis.n_slots());
  const double n_counts = slots * static_cast<double>(groups.n_groups());
  const double cycles = (slots * static_cast<double>(groups.n_words()) + 20 * n_counts) / kLanes;
  is_worthwhile_ = n_counts <= kMaxCounts &&
                   cycles <= 4000 + 2 * static_cast<double>(groups.group_of_row.size());
  if (!is_worthwhile_) return false;
  n_counts_ = static_cast<std::size_t>(n_counts);
  cycles_ = static_cast<std::size_t>(cycles * kLanes);
  counts_.resize(std::max(counts_.size(), n_counts_));
  intersections_.resize(prefix.size() * (groups.n_words() + groups.n_groups()));
  tables_.list_cells();
  list_subtractions();
  return true;
}

void LaneCounter::list_subtractions() {
  subtractions_.clear();
  auto inner = static_cast<std::uint32_t>(planes_.groups().n_groups());
  for (std::size_t j = tables_.axes.size(); j-- > 0;) {
    const auto outer = static_cast<std::uint32_t>(inner * tables_.axes[j].n_slots());
    for (std::uint32_t other = inner; other < outer; other += inner)
      for (std::uint32_t first = 0; first < n_counts_; first += outer)
        for (std::uint32_t i = first; i < first + inner; ++i)
          subtractions_.push_back({i, i + other});
    inner = outer;
  }
}

// Fills a chunk for each combination of the columns' slots, among these rows. Null is all rows, and
// `plane` names the rows if they are a single plane.
void LaneCounter::fill(std::span<const std::uint32_t> columns, const std::uint32_t* rows,
                       std::size_t plane) {
  if (columns.empty()) {
    if (!rows)
      count_all_rows();
    else if (plane != kNoPlane)
      count_plane(plane);
    else
      count_rows(rows);
    next_ += chunk_;
    return;
  }
  const auto rest = columns.subspan(1);
  fill(rest, rows, plane);
  const RowGroups& groups = planes_.groups();
  const std::size_t n_words = groups.n_words();
  for (std::size_t slot = 1; slot < planes_.axis(columns[0]).n_slots(); ++slot) {
    const std::size_t own = planes_.plane_of(columns[0], slot);
    const std::uint32_t* words = planes_.plane(own);
    if (!rows) {
      fill(rest, words, own);
      continue;
    }
    std::uint32_t* both = intersections_.data() + rest.size() * (n_words + groups.n_groups());
    vectorised([&groups, n_words, both, rows, words]() CONDEP_KERNEL {
      for (std::size_t g = 0; g < groups.n_groups(); ++g)
        both[n_words + g] = write_group(both, groups, g, [&](std::size_t word) CONDEP_KERNEL {
          return rows[word] & words[word];
        });
    });
    fill(rest, both, kNoPlane);
  }
}

void LaneCounter::count_all_rows() {
  const RowGroups& groups = planes_.groups();
  vectorised([&]() CONDEP_KERNEL {
    const std::size_t n_groups = groups.n_groups();
    for (std::size_t g = 0; g < n_groups; ++g) {
      const std::uint32_t size = groups.sizes[g];
      CONDEP_EACH_LANE(lane) next_[g][lane] = size;
    }
    for (std::size_t slot = 1; slot < tables_.axes.back().n_slots(); ++slot)
      std::copy_n(partners_.plane(block_, slot) + groups.n_words(), n_groups,
                  next_ + slot * n_groups);
  });
}

void LaneCounter::count_plane(std::size_t plane) {
  if (cached_planes_.empty()) return count_rows(planes_.plane(plane));
  const std::size_t entry = plane < cached_planes_.size() ? plane : plane % cached_planes_.size();
  LaneWords* cached = cache_.data() + entry * chunk_;
  if (cached_planes_[entry] == plane) return void(std::copy_n(cached, chunk_, next_));
  count_rows(planes_.plane(plane));
  std::copy_n(next_, chunk_, cached);
  cached_planes_[entry] = plane;
}

void LaneCounter::count_rows(const std::uint32_t* rows) {
  const RowGroups& groups = planes_.groups();
  const std::size_t n_groups = groups.n_groups();
  vectorised([&]() CONDEP_KERNEL {
    for (std::size_t g = 0; g < n_groups; ++g) {
      const std::uint32_t size = rows[groups.n_words() + g];
      CONDEP_EACH_LANE(lane) next_[g][lane] = size;
    }
  });
  for (std::size_t slot = 1; slot < tables_.axes.back().n_slots(); ++slot)
    count_shared_(rows, partners_.plane(block_, slot), groups.first_word, next_ + slot * n_groups);
}

void LaneCounter::subtract_slots() {
  vectorised([&]() CONDEP_KERNEL {
    LaneWords* const counts = counts_.data();
    for (const auto [from, taken] : subtractions_)
      CONDEP_EACH_LANE(lane) counts[from][lane] -= counts[taken][lane];
  });
}

}  // namespace condep::scan
