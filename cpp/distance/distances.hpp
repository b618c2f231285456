#pragma once
#include <vector>

#include "distance/correlation.hpp"

namespace condep::continuous {

// A sample moved to its medians and scaled into [−1, 1], so that no offset or unit costs digits.
struct Distances {
  explicit Distances(const Points& sample);

  std::size_t stride;  // From one coordinate to the next. Zeros pad each to whole lanes.
  std::vector<double> values;
  std::vector<double> row_sums;  // Each point's distance to all the others, set by a subclass.
};

}  // namespace condep::continuous
