#pragma once
#include <vector>

#include "montecarlo/laplace.hpp"

namespace condep::inline montecarlo {

// Tilting a table by exp(s G / 2) gives a cell's count k the weight w(k) = exp(s k log k) / k!.
// This holds those weights at the nodes s = 1 − exp(−j × spacing). The cumulant generating function
// of χ² is a straight line over those nodes, and that of G bends little.
class TiltNodes {
 public:
  static constexpr std::size_t kCount = 24;
  static constexpr std::int64_t kMostListed = 250;

  explicit TiltNodes(double spacing);

  [[nodiscard]] double spacing() const { return spacing_; }
  [[nodiscard]] double tilt(std::size_t node) const { return tilts_[node]; }

  // w(k) times exp(k × log_scale), at every node. The scale keeps products of them in range.
  [[nodiscard]] const double* weights(std::int64_t k) const {
    return weights_.data() + static_cast<std::size_t>(k) * kCount;
  }
  [[nodiscard]] double log_scale(std::size_t node) const { return 3.5 * (1 - tilts_[node]); }

  // Of a count with the weights w(k) exp(kθ), over all k.
  [[nodiscard]] CellCumulants cell(std::size_t node, double theta) const;

 private:
  double spacing_, tilts_[kCount];
  std::vector<double> weights_, ratios_[kCount];
};

}  // namespace condep::inline montecarlo
