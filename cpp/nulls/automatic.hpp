#pragma once
#include "nulls/pvalue.hpp"
#include "tables/margins.hpp"

namespace condep {

struct AutoOptions {
  std::uint64_t seed = 0;
  std::uint64_t max_permutations = 9999;
  unsigned workers = 1;
  // Below this, a p-value need only be known to be that small, which is much cheaper.
  double smallest_pvalue = 1e-30;
};

// The permutation p-value of G, by the cheapest route that is accurate for it.
// This is the one place that chooses a route, for single tests and scans alike.
[[nodiscard]] PValue automatic_pvalue(const Margins& margins, double statistic,
                                      const AutoOptions& options);

}  // namespace condep
