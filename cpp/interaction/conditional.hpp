#pragma once
#include <optional>

#include "interaction/asymptotics.hpp"
#include "montecarlo/pvalue.hpp"

namespace condep::interaction {

// The p-value of G among the tables that have the observed two-way margins in every stratum.
// That distribution holds no fitted parameter, so it stays right however sparse the strata are.
//
// The strata in `sparse` are resampled. `dense` describes the others, for which χ² will do.
[[nodiscard]] PValue conditional_pvalue(double statistic, std::span<const FittedCube* const> sparse,
                                        const Sparseness& dense, const Effort& effort);

// The same with half the chance of a tie (Lancaster's mid-p), from lists of all the tables. Nothing
// if those take over about `most_steps`.
[[nodiscard]] std::optional<PValue> listed_mid_pvalue(double statistic,
                                                      std::span<const FittedCube* const> strata,
                                                      double most_steps);

}  // namespace condep::interaction
