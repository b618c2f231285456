#include "interaction/laplace.hpp"

#include <algorithm>

#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep::interaction {
namespace {

constexpr int kMostIterations = 60;
// Of Newton's decrement. A cell's mean has a small step where its series gives way to Stirling's,
// and a fit that lands on that step can only meet the second.
constexpr double kTolerance = 1e-6, kLooseTolerance = 1e-3;

}  // namespace

SmoothCube::SmoothCube(const FittedCube& cube, const TiltNodes& nodes)
    : cube_(cube), nodes_(nodes), logs_(cube.fitted.size()), cells_(logs_.size()) {
  variances_ = residuals_ = step_ = logs_;
  squares_.factorise(cube.shape, cube.fitted.data());
  const std::vector<double> leverages = squares_.leverages();
  for (std::size_t c = 0; c < logs_.size(); ++c) {
    if (cube.fitted[c] == 0) continue;
    if (leverages[c] > 1 - 1e-9) {
      constant_ += deviance(cube.counts[c], cube.fitted[c]);
      continue;
    }
    free_.push_back(c);
    logs_[c] = std::log(cube.fitted[c]), constant_ += cube.fitted[c];
  }
  theta_ = logs_;
  plain_ = fit(0);
}

std::optional<SmoothCube::Value> SmoothCube::at(std::size_t node) {
  if (node == 0) return Value{};
  const auto own = plain_ ? fit(node) : std::nullopt;
  if (!own) return std::nullopt;
  const double correction = own->correction - plain_->correction;
  return Value{own->log_mgf - plain_->log_mgf + correction, correction};
}

// The cell's own tilt is (1 − s) log fitted − s. The rest of θ is a function of the model.
double SmoothCube::evaluate(std::size_t node) {
  double total = 0;
  for (const std::size_t c : free_) {
    cells_[c] = nodes_.cell(node, theta_[c]);
    total += cells_[c].log_total - (theta_[c] - (1 - tilt_) * logs_[c] + tilt_) * cube_.counts[c];
  }
  return total;
}

std::optional<SmoothCube::Value> SmoothCube::fit(std::size_t node) {
  const double s = nodes_.tilt(node);
  for (const std::size_t c : free_) theta_[c] -= (s - tilt_) * (logs_[c] + 1);
  tilt_ = s;
  double objective = evaluate(node);
  for (int iteration = 0; iteration < kMostIterations && std::isfinite(objective); ++iteration) {
    if (free_.size() > 1000) checkpoint();
    for (const std::size_t c : free_)
      variances_[c] = cells_[c].variance, residuals_[c] = cube_.counts[c] - cells_[c].mean;
    squares_.factorise(cube_.shape, variances_.data());
    squares_.solve(residuals_.data(), step_.data());
    double decrement = 0, growth = 2;
    for (const std::size_t c : free_) {
      decrement += variances_[c] * step_[c] * step_[c];
      growth = std::max(growth, step_[c] * variances_[c] / (cells_[c].mean + 1e-300));
    }
    if (decrement < (iteration < 6 ? kTolerance : kLooseTolerance))
      return Value{objective - decrement / 2 - squares_.log_determinant() / 2 + s * constant_,
                   correction()};
    // No mean grows by much more than e² at once. Close by, rounding would hide a true fall.
    const double before = objective;
    for (double length = 2 / growth, move = length;; move = -(length /= 2)) {
      for (const std::size_t c : free_) theta_[c] += move * step_[c];
      if ((objective = evaluate(node)) <= before || decrement < 0.01 || length < 1e-6) break;
    }
  }
  return std::nullopt;
}

// LaplaceSum::correction has the formula.
double SmoothCube::correction() {
  const std::vector<double> leverages = squares_.leverages();
  for (const std::size_t c : free_) residuals_[c] = cells_[c].third;
  double total = -squares_.paired_cubes(residuals_.data()) / 6;
  for (const std::size_t c : free_) {
    const double reach = leverages[c] / variances_[c];
    const double skew = residuals_[c] = cells_[c].third * reach;
    total += cells_[c].fourth * reach * reach / 8 - skew * skew * reach / 12;
  }
  squares_.solve(residuals_.data(), step_.data());
  for (const std::size_t c : free_) total -= residuals_[c] * step_[c] / 8;
  return total;
}

}  // namespace condep::interaction
