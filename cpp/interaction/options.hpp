#pragma once
#include <cstdint>

namespace condep {

struct InteractionOptions {
  std::uint64_t seed = 0;
  unsigned workers = 1;
  // Below this, a p-value need only be known to be that small, which is much cheaper.
  double smallest_pvalue = 1e-30;
  // Resampling aims for this standard error over the p-value. Time goes as its inverse square.
  double relative_error = 0.05;

  // The effective number of draws that this error takes.
  [[nodiscard]] double effective_draws() const { return 1 / (relative_error * relative_error); }
};

}  // namespace condep
