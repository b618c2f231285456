#pragma once
#include "scan/counter.hpp"

namespace condep {

enum class Score {
  independence,  // G of mutual independence.
  interaction,   // G of the model without interaction.
  information,   // n times the interaction information.
  distance,      // Minus the interaction distance.
};

// For each lane, a score that is at least the true one, and for G a df that is at most the true
// one.
struct LaneScores {
  LaneFloats score, df;
  float highest_score, fewest_df;  // Bounds for all lanes at once.
};

// Scores tables in single precision, with a margin for rounding. Use one for each thread.
class LaneScorer {
 public:
  // With `filled_only`, df leaves out nearly empty cells, which add less to G than χ² expects.
  LaneScorer(Score score, bool filled_only, const RowGroups& groups)
      : score_(score), filled_only_(filled_only), groups_(groups) {}

  void score(const LaneTables& tables, LaneScores& out);

 private:
  Score score_;
  bool filled_only_, needs_logs_ = false;
  const RowGroups& groups_;
  std::vector<LaneFloats> scratch_;
};

}  // namespace condep
