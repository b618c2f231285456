#include "scan/sets.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "scan/tally.hpp"

namespace condep::scan {
namespace {

// The last index whose entry does not exceed the value.
std::size_t locate(const std::vector<std::uint64_t>& ascending, std::uint64_t value) {
  return static_cast<std::size_t>(std::ranges::upper_bound(ascending, value) - ascending.begin()) -
         1;
}

}  // namespace

SetSpace::SetSpace(std::vector<std::uint32_t> order, std::size_t size, std::size_t n_candidates,
                   Limits limits)
    : order_(std::move(order)),
      limits_(std::move(limits)),
      size_(size),
      first_candidate_(order_.size() - n_candidates) {
  const std::size_t n = order_.size();
  if (size < 2 || size > std::min(n, kMaxSetSize) || n_candidates == 0 || n_candidates > n ||
      std::ranges::max(order_) >= n)
    throw std::invalid_argument("The order, size or number of candidates is out of range.");
  const auto& coordinates = limits_.coordinates;
  if (limits_.n_prefix_places < size - 1 ||
      (!coordinates.empty() && (coordinates.size() != n || std::ranges::min(coordinates) < 0)))
    throw std::invalid_argument("The limits do not fit the columns.");

  choose_.assign(size, std::vector<std::uint64_t>(n));
  std::ranges::fill(choose_[0], 1);
  for (std::size_t k = 1; k < size; ++k)
    for (std::size_t i = 1; i < n; ++i)
      choose_[k][i] = std::min(choose_[k][i - 1] + choose_[k - 1][i - 1], kMaxSets + 1);
  first_id_.resize(n + 1);
  for (std::size_t partner = first_candidate_; partner < n; ++partner) {
    first_id_[partner + 1] = first_id_[partner] + n_prefixes(partner);
    if (first_id_[partner + 1] > kMaxSets) throw std::invalid_argument("There are too many sets.");
  }

  // Pairs reuse a tile's prefixes from the processor's cache over several blocks of partners.
  // Larger sets stay on one block, and reuse its counts. Small scans still get many tiles.
  panel_width_ = size == 2 && n >= kPanelWidth ? kPanelWidth : kLanes;
  const std::size_t tallest = panel_width_ == kLanes ? 1024 : 128;
  tile_height_ = std::clamp<std::uint64_t>(n_sets() / panel_width_ / 256, 1, tallest);
  for (std::size_t index = 0; index * panel_width_ < n; ++index) {
    const Tile whole = panel(index);
    const auto height = whole.first_partner < whole.last_partner ? whole.last_prefix : 0;
    first_tile_.push_back(first_tile_.back() + (height + tile_height_ - 1) / tile_height_);
  }
}

bool SetSpace::are_apart(std::span<const std::uint32_t> prefix, std::size_t partner) const {
  if (limits_.coordinates.empty()) return true;
  const auto at = [&](std::size_t place) { return limits_.coordinates[order_[place]]; };
  for (std::size_t i = 0; i < prefix.size(); ++i)
    for (std::size_t j = 0; j <= i; ++j)
      if (std::abs(at(prefix[i]) - at(j < i ? prefix[j] : partner)) < limits_.min_distance)
        return false;
  return true;
}

void SetSpace::members(std::uint64_t id, std::span<std::uint32_t> columns) const {
  const std::size_t partner = locate(first_id_, id);
  find_prefix(id - first_id_[partner], columns.first(size_ - 1));
  columns.back() = static_cast<std::uint32_t>(partner);
  for (auto& column : columns) column = order_[column];
  std::ranges::sort(columns);
}

void SetSpace::find_prefix(std::uint64_t prefix, std::span<std::uint32_t> places) const {
  for (std::size_t k = places.size(); k > 0; --k) {
    places[k - 1] = static_cast<std::uint32_t>(locate(choose_[k], prefix));
    prefix -= choose_[k][places[k - 1]];
  }
}

void SetSpace::next_prefix(std::span<std::uint32_t> places) {
  std::uint32_t j = 0;
  for (; j + 1 < places.size() && places[j] + 1 == places[j + 1]; ++j) places[j] = j;
  ++places[j];
}

SetSpace::Tile SetSpace::panel(std::size_t index) const {
  // Like blocks, panels are whole from the last column back.
  const std::size_t last = (order_.size() - 1) % panel_width_ + 1 + index * panel_width_;
  const std::size_t first = last - std::min(last, panel_width_);
  return {std::max(first, first_candidate_), last, 0, n_prefixes(last - 1)};
}

SetSpace::Tile SetSpace::tile(std::uint64_t index) const {
  // Wide scans put rare columns first. Their sparse tables are slow to test, so they come last,
  // when the threshold has fallen.
  if (panel_width_ == kPanelWidth) index = n_tiles() - 1 - index;
  const std::size_t which = locate(first_tile_, index);
  Tile part = panel(which);
  part.first_prefix = (index - first_tile_[which]) * tile_height_;
  part.last_prefix = std::min(part.last_prefix, part.first_prefix + tile_height_);
  return part;
}

}  // namespace condep::scan
