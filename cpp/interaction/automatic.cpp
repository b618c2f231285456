// The rule that docs/interactions.md describes.
#include "interaction/automatic.hpp"

#include <algorithm>

#include "interaction/asymptotics.hpp"
#include "interaction/bootstrap.hpp"
#include "interaction/conditional.hpp"
#include "interaction/splitting.hpp"
#include "interaction/tilting.hpp"
#include "numerics/special.hpp"

namespace condep {

PValue interaction_pvalue(const InteractionModel& model, const InteractionOptions& options) {
  if (model.df == 0) return {};
  Sparseness all;
  std::vector<const FittedCube*> cubes;
  for (const FittedCube& cube : model.strata) all += sparseness(cube), cubes.push_back(&cube);
  const double log_p = chi2_log_tail(model.statistic / all.scale(), model.df);
  if (all.sparse_df < 0.05) return {log_p, Route::corrected_chi2};
  const double cautious = chi2_log_tail(model.statistic / 1.5, model.df);
  if (cautious < std::log(options.smallest_pvalue)) return {cautious, Route::approximation};
  if (cubes.size() >= 4) return conditional_pvalue(model.statistic, cubes, {}, options);
  const auto hits = static_cast<std::uint64_t>(options.effective_draws());
  if (log_p > std::log(0.05))
    return bootstrap_pvalue(model, 100 * hits, options.seed, options.workers, hits);
  if (auto tilted = tilted_bootstrap_pvalue(model, options)) return *tilted;
  return split_bootstrap_pvalue(model, options);
}

}  // namespace condep
