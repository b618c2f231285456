#pragma once
#include "interaction/fit.hpp"

namespace condep {

struct FittedCube : Cube, InteractionFit {
  std::vector<double> fitted;
};

// The fitted model without interaction. It holds only the strata that have degrees of freedom.
struct InteractionModel : InteractionFit {
  std::vector<FittedCube> strata;
  std::size_t n_strata = 0;  // All that have rows.

  // Fits the stratum that is open in `builder`.
  void add_stratum(CubeBuilder& builder, InteractionFitter& fitter);
};

// From counts laid out as [stratum][x1][x2][target].
[[nodiscard]] InteractionModel fit_model(std::span<const Count> counts, Shape shape);

}  // namespace condep
