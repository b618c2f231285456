#pragma once
#include "independence/constants.hpp"
#include "montecarlo/pvalue.hpp"
#include "runtime/isa.hpp"
#include "tables/margins.hpp"

namespace condep::independence {

// G is taken to be at least shift + χ²(df), which has about its mean and a lighter tail.
//
// A Poisson count adds one χ² degree of freedom to G if its mean is large, and ever less as that
// falls. A table adds those of its cells, less those of the margins that are fitted.
template <class Real>
CONDEP_INLINE void add_to_envelope(Real expected, Real times, Real& df, Real& shift) {
  const Real share = expected / (expected + Real(kEnvelopeMidpoint)), square = share * share;
  df += times * share;
  shift +=
      times * Real(kEnvelopeHeight) * (share - square) * (Real(kEnvelopeBend) - square * square);
}

// The least log p-value that a scan allows for a test with this tail of the envelope. A test that
// is far from passing needs no slack: all that it can lose is a place at the bottom of the table.
[[nodiscard]] double less_slack(double log_tail, const Effort& effort);

struct Envelope {
  double df = 0, shift = 0;
  double smooth_df = 0;  // Those in cells of a few rows or more, which keep G off a lattice.

  // It visits every cell.
  explicit Envelope(const Margins& margins);
  [[nodiscard]] double log_tail(double statistic) const;
};

}  // namespace condep::independence
