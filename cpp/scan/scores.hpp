#pragma once
#include "scan/counter.hpp"

namespace condep {

enum class Score {
  independence,  // G of mutual independence.
  interaction,   // G of the model without interaction.
  information,   // n times the interaction information.
  distance,      // Minus the interaction distance.
};

// For each lane, a score that is at least the true one. For G, it comes less a shift, and with a df
// that is at most the true one.
struct LaneScores {
  LaneFloats score, df, shift;
  float highest_score, fewest_df;  // Bounds for all lanes at once.
};

// Scores tables in single precision, with a margin for rounding. Use one for each thread.
class LaneScorer {
 public:
  // With `uses_envelope`, the df and shift of independence describe G under permutation, not χ².
  LaneScorer(Score score, bool uses_envelope, const RowGroups& groups)
      : score_(score), uses_envelope_(uses_envelope), groups_(groups) {}

  void score(const LaneTables& tables, LaneScores& out);

 private:
  Score score_;
  bool uses_envelope_, needs_logs_ = false;
  const RowGroups& groups_;
  std::vector<LaneFloats> scratch_;
};

}  // namespace condep
