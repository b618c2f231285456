#include "montecarlo/saddlepoint.hpp"

#include <algorithm>
#include <utility>

#include "independence/tails/table_sums.hpp"
#include "independence/tails/tails.hpp"
#include "runtime/parallel.hpp"

namespace condep::independence {
namespace {

constexpr std::size_t kMostLevels =
    400;  // Of one stratum, whose fit factorises a matrix that size.

// A stratum's generating function by Laplace's method.
class SmoothStratum {
 public:
  using Value = GeneratingFunction::Value;

  SmoothStratum(const Stratum& stratum, const TiltNodes& nodes)
      : nodes_(nodes), sum_(margins_of(stratum)), logs_(sum_.theta().begin(), sum_.theta().end()) {
    plain_ = *fit(0);
  }

  std::optional<Value> at(std::size_t node) {
    if (node == 0) return Value{0, 0};
    const auto own = fit(node);
    if (!own) return std::nullopt;
    const double correction = own->correction - plain_.correction;
    return Value{own->log_mgf - plain_.log_mgf + correction, correction};
  }

 private:
  static std::vector<std::span<const Count>> margins_of(const Stratum& stratum) {
    std::vector<std::span<const Count>> margins;
    for (std::size_t j = 0; j < stratum.n_variables(); ++j) margins.push_back(stratum.margin(j));
    return margins;
  }

  // Large counts keep their means where θ = (1 − s) log E − s, so a fit starts as far from that as
  // the last one ended.
  std::optional<Value> fit(std::size_t node) {
    const double s = nodes_.tilt(node);
    double baseline = 0;
    for (std::size_t c = 0; c < logs_.size(); ++c) {
      sum_.theta()[c] -= (s - tilt_) * (logs_[c] + 1);
      baseline += sum_.expected()[c] * logs_[c];
    }
    tilt_ = s;
    if (!sum_.fit([&](std::size_t, double theta) { return nodes_.cell(node, theta); }))
      return std::nullopt;
    return Value{sum_.log_sum() - s * baseline, sum_.correction()};
  }

  const TiltNodes& nodes_;
  LaplaceSum sum_;
  std::vector<double> logs_;
  double tilt_ = 0;
  Value plain_{};
};

// Each node is worked out when it is first wanted.
class PermutationFunction final : public GeneratingFunction {
 public:
  PermutationFunction(const Margins& margins, const TiltNodes& nodes)
      : margins_(margins), nodes_(nodes) {}

  bool prepare(std::size_t first) override {
    if (!is_sorted_ || first < listed_first_ || first + 4 > listed_first_ + TableSums::kWidth)
      if (!list(std::min(first - std::min<std::size_t>(first, 2),
                         TiltNodes::kCount - TableSums::kWidth)))
        return false;
    for (std::size_t node = first; node < first + 4; ++node) {
      if (std::exchange(is_known_[node], true)) continue;
      for (SmoothStratum& stratum : smooth_) {
        const auto value = stratum.at(node);
        if (!value) return false;
        smooth_values_[node] += value->log_mgf, corrections_[node] += value->correction;
      }
      checkpoint();
    }
    return true;
  }

  [[nodiscard]] Value at(std::size_t node) const override {
    return {smooth_values_[node] + listed_values_[node - listed_first_], corrections_[node]};
  }

 private:
  // The first call also sorts the strata into those that can be listed and the others.
  bool list(std::size_t first) {
    TableSums sums(nodes_, listed_first_ = first);
    listed_values_ = {};
    const double most_steps =
        std::max(kSummingSteps, kAllSummingSteps / static_cast<double>(margins_.n_strata()));
    is_smooth_.resize(margins_.n_strata());
    for (std::size_t s = 0; s < margins_.n_strata(); ++s) {
      if (s % 256 == 255) checkpoint();
      if (is_smooth_[s]) continue;
      const Stratum stratum = margins_[s];
      if (TableSums::Lanes values; sums.log_mgf(stratum, most_steps, values)) {
        for (std::size_t lane = 0; lane < values.size(); ++lane)
          listed_values_[lane] += values[lane];
        continue;
      }
      // Where most levels have one row, Laplace's method errs by more than its correction shows.
      const auto n_levels = stratum.all_margins().size();
      if (is_sorted_ || n_levels > kMostLevels || std::cmp_greater(n_levels, stratum.size()) ||
          stratum.size() > kMostSaddlepointRows)
        return false;
      is_smooth_[s] = true;
      smooth_.emplace_back(stratum, nodes_);
    }
    return is_sorted_ = true;
  }

  const Margins& margins_;
  const TiltNodes& nodes_;
  bool is_sorted_ = false;
  std::vector<bool> is_smooth_;
  std::vector<SmoothStratum> smooth_;
  std::size_t listed_first_ = 0;
  TableSums::Lanes listed_values_{};
  std::array<double, TiltNodes::kCount> smooth_values_{}, corrections_{};
  std::array<bool, TiltNodes::kCount> is_known_{};
};

}  // namespace

std::optional<Saddlepoint> saddlepoint_tail(const Margins& margins, double statistic,
                                            double smooth_df) {
  // A wide stratum's G follows its rows, not its cells.
  double df = 0;
  for (std::size_t s = 0; s < margins.n_strata(); ++s) {
    const Stratum stratum = margins[s];
    df += std::min(stratum.df(), static_cast<double>(stratum.size()) *
                                     static_cast<double>(stratum.n_variables()));
  }
  const TiltNodes& nodes = nodes_for(df);
  PermutationFunction function(margins, nodes);
  const auto saddle = find_saddle(function, nodes, statistic, df);
  if (!saddle || saddle->log_chernoff > -0.5) return std::nullopt;
  return Saddlepoint{saddle->log_p, std::min(saddle->log_chernoff + saddle->doubt, 0.0),
                     saddle->is_found && saddle->tilt <= kMostSaddlepointTilt &&
                         saddle->doubt < kMostCorrection && smooth_df >= kLeastSmoothDf};
}

}  // namespace condep::independence
