#include "distance/scalars.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/isa.hpp"

// Let s_ij be 1 if x and y order the points i and j alike, and −1 otherwise. Ties may go either
// way.
//   Σ_ij |x_i − x_j| |y_i − y_j| = 2 Σ_j x_j (y_j Σ_i s_ij − Σ_i s_ij y_i).
// Both inner sums follow from those over the points that precede j in both orders. A sweep along x
// keeps these in a tree over y, whose eight-way nodes are each updated by one vector addition.

namespace condep::distance {
namespace {

constexpr int kBitsPerLevel = 3;
static_assert(kDoubleLanes == 1 << kBitsPerLevel);
constexpr std::size_t kPointsPerSweep = 4096;

// [child]: 1 in the lanes after it.
constexpr auto kLaterLanes = [] {
  std::array<LaneDoubles, kDoubleLanes> masks{};
  for (std::size_t child = 0; child < kDoubleLanes; ++child)
    for (std::size_t lane = child + 1; lane < kDoubleLanes; ++lane) masks[child][lane] = 1;
  return masks;
}();

}  // namespace

ScalarDistances::ScalarDistances(const Points& sample)
    : Distances(sample),
      order(sample.order),
      positions(order.size()),
      sums_below(order.size() + 1) {
  const std::size_t n = order.size();
  for (std::size_t k = 0; k < n; ++k) sums_below[k + 1] = sums_below[k] + values[order[k]];
  for (std::size_t k = 0; k < n; ++k) {
    const double excess_below = 2 * static_cast<double>(k) - static_cast<double>(n);
    positions[order[k]] = static_cast<std::uint32_t>(k);
    row_sums[order[k]] = excess_below * values[order[k]] + sums_below[n] - 2 * sums_below[k];
  }
}

ScalarProducts::ScalarProducts(const ScalarDistances& x, const ScalarDistances& y, WorkMeter* meter)
    : x_(x), y_(y), tally_(meter) {
  std::size_t n_nodes = 0;
  for (std::size_t width = x.order.size(); width > 1;) {
    level_starts_.push_back(n_nodes);
    width = (width + kDoubleLanes - 1) / kDoubleLanes;
    n_nodes += width;
  }
  nodes_.resize(n_nodes);
}

double ScalarProducts::work(std::size_t n) {
  return 50 + static_cast<double>(n) * std::log2(static_cast<double>(n));
}

CONDEP_INLINE double ScalarProducts::sweep(std::size_t begin, std::size_t end,
                                           std::span<const std::uint32_t> partners,
                                           double& y_so_far) {
  const auto n_others = static_cast<double>(partners.size() - 1);
  const double y_total = y_.sums_below.back();
  double total = 0, y_before = y_so_far;
  for (std::size_t k = begin; k < end; ++k) {
    const std::size_t row = x_.order[k], partner = partners[row], position = y_.positions[partner];
    const double y = y_.values[partner];
    double count = 0, sum = 0;
    std::size_t index = position;
    for (const std::size_t level_start : level_starts_) {
      const std::size_t child = index % kDoubleLanes;
      index >>= kBitsPerLevel;
      Node& node = nodes_[level_start + index];
      count += node.counts[child];
      sum += node.sums[child];
      const LaneDoubles& later = kLaterLanes[child];
      CONDEP_EACH_DOUBLE(lane) {
        node.counts[lane] += later[lane];
        node.sums[lane] += later[lane] * y;
      }
    }
    const double signs = 4 * count - 2 * static_cast<double>(k + position) + n_others;
    const double signed_y = 4 * sum - 2 * (y_before + y_.sums_below[position]) + (y_total - y);
    total += x_.values[row] * (y * signs - signed_y);
    y_before += y;
  }
  y_so_far = y_before;
  return total;
}

double ScalarProducts::operator()(std::span<const std::uint32_t> partners) {
  const std::size_t n = partners.size();
  const double work_per_point = work(n) / static_cast<double>(n);
  std::fill(nodes_.begin(), nodes_.end(), Node{});
  double total = 0, y_so_far = 0;
  for (std::size_t begin = 0; begin < n; begin += kPointsPerSweep) {
    const std::size_t end = std::min(n, begin + kPointsPerSweep);
    vectorised([&]() CONDEP_KERNEL { total += sweep(begin, end, partners, y_so_far); });
    tally_.add(work_per_point * static_cast<double>(end - begin));
  }
  return 2 * total;
}

}  // namespace condep::distance
