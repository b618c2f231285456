#include "interaction/saddlepoint.hpp"

#include <algorithm>
#include <utility>

#include "interaction/fibre.hpp"
#include "interaction/laplace.hpp"
#include "runtime/parallel.hpp"

namespace condep::interaction {
namespace {

class ConditionalFunction final : public GeneratingFunction {
 public:
  ConditionalFunction(std::span<const FittedCube* const> sparse, const Sparseness& dense,
                      const TiltNodes& nodes)
      : summed_(sparse.begin(), sparse.end()), dense_(dense), nodes_(nodes) {}

  bool prepare(std::size_t first) override {
    if (!lowest_ || (first < lowest_ && lowest_ > 1) || first + 4 >= lowest_ + kLanes)
      if (!sum(first + 4 <= kLanes ? 1 : TiltNodes::kCount - kLanes + 1)) return false;
    for (std::size_t node = first; node < first + 4; ++node) {
      if (std::exchange(is_known_[node], true)) continue;
      const double s = nodes_.tilt(node);
      Value& total = others_[node];
      total.log_mgf = (dense_.excess * s / (1 - s) - dense_.df * std::log1p(-s)) / 2;
      for (SmoothCube& cube : smooth_) {
        checkpoint();
        const auto value = cube.at(node);
        if (!value) return false;
        total.log_mgf += value->log_mgf, total.correction += value->correction;
      }
    }
    return true;
  }

  [[nodiscard]] Value at(std::size_t node) const override {
    return {others_[node].log_mgf + (node ? sums_[node + 1 - lowest_] : 0),
            others_[node].correction};
  }

 private:
  // Sums the small strata, at the nodes from `lowest` on. The first call finds which they are.
  bool sum(std::size_t lowest) {
    const bool is_first = std::exchange(lowest_, lowest) == 0;
    LaneFloats tilts{};
    for (std::size_t lane = 1; lane < kLanes; ++lane)
      tilts[lane] = static_cast<float>(nodes_.tilt(lowest + lane - 1));
    thread_local Fibre fibre;
    sums_ = {};
    for (const FittedCube*& cube : summed_) {
      checkpoint();
      if (double values[kLanes]; fibre.log_mgf(*cube, tilts, kSummingSteps, values)) {
        for (std::size_t lane = 0; lane < kLanes; ++lane) sums_[lane] += values[lane];
        continue;
      }
      if (!is_first || cube->shape.n_parameters() > kMostSmoothParameters ||
          cube->shape.n_cells() > kMostSmoothCells ||
          std::ranges::max(cube->fitted) > kMostSmoothCount)
        return false;
      smooth_.emplace_back(*std::exchange(cube, nullptr), nodes_);
    }
    std::erase(summed_, nullptr);
    return true;
  }

  std::vector<const FittedCube*> summed_;
  std::vector<SmoothCube> smooth_;
  const Sparseness& dense_;
  const TiltNodes& nodes_;
  std::size_t lowest_ = 0;
  std::array<double, kLanes> sums_{};
  std::array<Value, TiltNodes::kCount> others_{};
  std::array<bool, TiltNodes::kCount> is_known_{};
};

}  // namespace

std::optional<Saddle> conditional_saddle(double statistic,
                                         std::span<const FittedCube* const> sparse,
                                         const Sparseness& dense) {
  double df = dense.df;
  for (const FittedCube* cube : sparse) df += cube->df;
  const TiltNodes& nodes = nodes_for(df);
  ConditionalFunction function(sparse, dense, nodes);
  return find_saddle(function, nodes, statistic, df);
}

}  // namespace condep::interaction
