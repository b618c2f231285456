#pragma once
#include "interaction/fit/fit.hpp"
#include "montecarlo/distribution.hpp"
#include "runtime/random.hpp"

namespace condep::interaction {

// A Metropolis chain on a cube's fibre, which starts from the observed table.
//
// It moves by cycles, which add 1 and −1 in turn around a loop in one slice, and the opposite in a
// parallel slice. Cycles connect every fibre of a table with a binary variable. In others they may
// reach only a part. The test is then conditional on that part, and still valid.
class FibreWalk {
 public:
  // A short trial run sets the length of a draw.
  FibreWalk(const FittedCube& cube, Random& random);

  // Returns G of a nearly independent table, with probabilities tilted by exp(tilt·G).
  double next(double tilt, Random& random);

  // Infinite if the trial run could hardly move.
  [[nodiscard]] double proposals_per_draw() const { return proposals_; }

 private:
  bool propose(double tilt, Random& random);

  const FittedCube& cube_;
  std::vector<double> counts_, log_fitted_;
  std::vector<std::size_t> levels_[3];  // Offsets along each axis, in a shuffled order.
  std::vector<std::size_t> cells_;
  double statistic_, proposals_ = 0;
};

}  // namespace condep::interaction
