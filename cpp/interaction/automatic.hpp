#pragma once
#include "interaction/model.hpp"
#include "nulls/pvalue.hpp"

namespace condep {

struct InteractionOptions {
  std::uint64_t seed = 0;
  unsigned workers = 1;
  // Below this, a p-value need only be known to be that small, which is much cheaper.
  double smallest_pvalue = 1e-30;
  // Resampling aims for this standard error over the p-value. Time goes as its inverse square.
  double relative_error = 0.03;
};

// The p-value of the model's G, by the cheapest route that is accurate for it.
// This is the one place that chooses a route, for single tests and scans alike.
[[nodiscard]] PValue interaction_pvalue(const InteractionModel& model,
                                        const InteractionOptions& options);

}  // namespace condep
