#pragma once
#include "distance/distances.hpp"
#include "runtime/lanes.hpp"
#include "runtime/work.hpp"

namespace condep::distance {

struct ScalarDistances : Distances {
  explicit ScalarDistances(const Points& sample);

  std::span<const std::int64_t> order;
  std::vector<std::uint32_t> positions;  // Of each row in that order.
  std::vector<double> sums_below;        // [k]: the sum of the k least values.
};

// One thread's work space for Σ |x_i − x_j| |y_i − y_j|, in O(n log n) time.
class ScalarProducts {
 public:
  ScalarProducts(const ScalarDistances& x, const ScalarDistances& y, WorkMeter* meter);

  // Row i of x meets row partners[i] of y.
  [[nodiscard]] double operator()(std::span<const std::uint32_t> partners);

  [[nodiscard]] static double work(std::size_t n);

 private:
  // For each child of a node: the number of points, and the sum of y, in the children before it.
  struct Node {
    LaneDoubles counts, sums;
  };

  double sweep(std::size_t begin, std::size_t end, std::span<const std::uint32_t> partners,
               double& y_so_far);

  const ScalarDistances &x_, &y_;
  WorkTally tally_;
  std::vector<std::size_t> level_starts_;
  std::vector<Node> nodes_;
};

}  // namespace condep::distance
