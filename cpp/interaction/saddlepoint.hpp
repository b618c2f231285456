#pragma once
#include "interaction/asymptotics.hpp"
#include "montecarlo/saddlepoint.hpp"

namespace condep::interaction {

// The conditional test's saddlepoint. G's generating function is exact in the small strata of
// `sparse`, by Laplace's method in its others, and Bartlett's in those that `dense` describes.
// Nothing if a stratum is too large or too empty for that.
[[nodiscard]] std::optional<Saddle> conditional_saddle(double statistic,
                                                       std::span<const FittedCube* const> sparse,
                                                       const Sparseness& dense);

}  // namespace condep::interaction
