#pragma once
#include <cstdint>
#include <vector>

namespace condep {

enum class Route : std::uint8_t {
  untestable,
  chi2,
  corrected_chi2,
  exact,
  permutation,
  tilting,
  annealing,
  collisions,
  moments,
  approximation,  // Of a p-value below the smallest that was asked for.
  upper_bound,
  // Of interaction tests only.
  bootstrap,
  splitting,
  conditional,
};

// The name that users see as `method`.
[[nodiscard]] inline const char* route_name(Route route) {
  constexpr const char* names[] = {"untestable",  "chi2",          "corrected-chi2", "exact",
                                   "permutation", "tilting",       "annealing",      "collisions",
                                   "moments",     "approximation", "upper-bound",    "bootstrap",
                                   "splitting",   "conditional"};
  return names[static_cast<int>(route)];
}

struct PValue {
  double log_p = 0;
  Route route = Route::untestable;
  double relative_error = 0;  // The Monte Carlo standard error over the p-value.
  std::uint64_t n_resamples = 0;
  std::vector<double> draws{};  // The permuted G, on the route that draws them plainly.
};

}  // namespace condep
