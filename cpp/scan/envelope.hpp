#pragma once
#include "runtime/isa.hpp"

namespace condep {

// G is taken to be at least shift + χ²(df), which has about its mean and a lighter tail.
//
// A Poisson count adds one χ² degree of freedom to G if its mean is large, and ever less as that
// falls. A table adds those of its cells, less those of the margins that are fitted. The constants
// follow the mean and the moment generating function of the Poisson deviance from below.
// benchmarks/scan_study.py checks that a screen by this envelope loses no finding.
template <class Real>
CONDEP_INLINE void add_to_envelope(Real expected, Real times, Real& df, Real& shift) {
  const Real share = expected / (expected + Real(0.6)), square = share * share;
  df += times * share;
  shift += times * Real(0.95) * (share - square) * (Real(2.25) - square * square);
}

}  // namespace condep
