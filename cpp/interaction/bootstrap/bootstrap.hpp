#pragma once
#include "interaction/fit/fit.hpp"
#include "montecarlo/pvalue.hpp"

namespace condep::interaction {

// The parametric bootstrap: (1 + hits) / (1 + resamples), where a hit reaches the observed G.
[[nodiscard]] PValue bootstrap_pvalue(const Model& model, std::uint64_t n_resamples,
                                      std::uint64_t seed, unsigned workers);

}  // namespace condep::interaction
