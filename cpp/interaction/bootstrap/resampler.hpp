#pragma once
#include "interaction/fit/fit.hpp"

namespace condep::interaction {

// Turns a point of standard normal coordinates into a table drawn from the fitted model.
//
// Each stratum is multinomial: a chain of binomials, with one coordinate for each.
// Use one for each thread.
class Resampler {
 public:
  explicit Resampler(const Model& model);

  [[nodiscard]] std::size_t dimension() const { return links_.size(); }

  // G of the table at this point.
  [[nodiscard]] double statistic(std::span<const double> point);

 private:
  struct Link {
    std::size_t cell;
    double p, log_q;  // p is the cell's share of the rows that earlier links left.
  };
  struct Chain {
    const FittedCube* cube;
    std::size_t first, last;  // Its links.
    std::size_t largest;      // The cell that takes the remaining rows.
    double n;
  };

  std::vector<Link> links_;
  std::vector<Chain> chains_;
  std::vector<double> table_;
  Fitter fitter_;
};

// About how long a Resampler takes for one table. It depends on no clock, so results repeat.
[[nodiscard]] double resample_nanoseconds(const Model& model);

}  // namespace condep::interaction
