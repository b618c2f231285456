#pragma once
#include "interaction/fit/fit.hpp"

namespace condep::interaction {

// How far G is from χ². Each is a sum over the cells, weighted by their shares of the df.
struct Sparseness {
  double df = 0;
  double excess = 0;     // The mean of G less df, to first order in 1 / fitted: Bartlett's term.
  double sparse_df = 0;  // The df that lie in cells with fitted counts of a few or less.
  double inverse_square = 0;  // Of the fitted counts: the order of what that term misses.

  Sparseness& operator+=(const Sparseness& other);

  // G is about this multiple of χ².
  [[nodiscard]] double scale() const { return 1 + excess / df; }
};

[[nodiscard]] Sparseness sparseness(const FittedCube& cube);

// The tail of a shifted χ² that has about the mean of G and is lighter: independence::Envelope's.
[[nodiscard]] double envelope_log_tail(const Model& model);

}  // namespace condep::interaction
