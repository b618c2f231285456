#include "interaction/automatic.hpp"

#include "numerics/special.hpp"

namespace condep {

PValue interaction_pvalue(const InteractionModel& model, const InteractionOptions&) {
  if (model.df == 0) return {};
  return {chi2_log_tail(model.statistic, model.df), Route::chi2};
}

}  // namespace condep
