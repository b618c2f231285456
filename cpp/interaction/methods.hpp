#pragma once
#include "interaction/fit/fit.hpp"
#include "scan/tester.hpp"

namespace condep::interaction {

enum class Method { automatic, chi2, bootstrap, conditional };

// The p-value of the model's G, for single tests and scans alike. A row of a scan that is far from
// passing has a floor: unless its p-value costs next to nothing, it gets at least that.
[[nodiscard]] PValue pvalue(const Model& model, Method method, const Effort& effort,
                            double log_floor = -kInfinity);

enum class Ranking { pvalue, information, distance };

// Ranks pairs by that p-value, or by a measure of synergy.
[[nodiscard]] std::shared_ptr<scan::Tester> make_tester(Method method, Ranking ranking,
                                                        const Effort& effort);

}  // namespace condep::interaction
