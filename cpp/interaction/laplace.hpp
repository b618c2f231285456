#pragma once
#include "interaction/fit/fit.hpp"
#include "montecarlo/saddlepoint.hpp"

namespace condep::interaction {

// A stratum's generating function by Laplace's method: LaplaceSum's, for two-way margins.
class SmoothCube {
 public:
  using Value = GeneratingFunction::Value;

  SmoothCube(const FittedCube& cube, const TiltNodes& nodes);

  // Nothing if the fit does not converge.
  [[nodiscard]] std::optional<Value> at(std::size_t node);

 private:
  std::optional<Value> fit(std::size_t node);
  double evaluate(std::size_t node);
  double correction();

  const FittedCube& cube_;
  const TiltNodes& nodes_;
  std::vector<std::size_t> free_;  // The cells that the margins do not fix.
  std::vector<double> logs_, theta_, variances_, residuals_, step_;
  std::vector<CellCumulants> cells_;
  LeastSquares squares_;
  double tilt_ = 0, constant_ = 0;  // G / 2 is the constant, plus the free cells' varying terms.
  std::optional<Value> plain_;
};

}  // namespace condep::interaction
