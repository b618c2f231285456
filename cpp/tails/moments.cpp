#include "tails/moments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nulls/asymptotic.hpp"
#include "nulls/permutation.hpp"

namespace condep {
namespace {

constexpr std::size_t kMaxParts = 64, kFirstDraws = 512, kMaxDraws = 32768;
constexpr double kTargetError = 0.2, kMaxShapeError = 0.3, kLeastDeviation = 40;
// A cell's third cumulant is 2 to 4 times its variance, from nearly empty cells to χ²'s limit.
constexpr double kSkewRatio = 3, kSkewRatioSpread = 0.7;

// Strata are independent, so cumulants add up over parts, and each part's draws count anew.
std::vector<Margins> split(const Margins& margins) {
  std::vector<Margins> parts(std::min(kMaxParts, margins.n_strata()));
  for (std::size_t s = 0; s < margins.n_strata(); ++s) {
    Margins& part = parts[s % parts.size()];
    for (std::size_t j = 0; j < margins[s].n_variables(); ++j)
      part.add_variable(margins[s].margin(j));
    part.close_stratum(margins[s].size());
  }
  return parts;
}

struct Cumulants {
  double mean = 0, variance = 0, third = 0;
  double noise_of_variance = 0, noise_of_third = 0;  // The variances of those two estimates.

  void add(const std::vector<double>& draws) {
    const auto n = static_cast<double>(draws.size());
    const double centre = std::accumulate(draws.begin(), draws.end(), 0.0) / n;
    double squares = 0, cubes = 0;
    for (const double draw : draws) {
      const double gap = draw - centre;
      squares += gap * gap / (n - 1), cubes += gap * gap * gap / (n - 3);
    }
    mean += centre, variance += squares, third += cubes;
    noise_of_variance += 2 * squares * squares / n;
    noise_of_third += 6 * squares * squares * squares / n;
  }
};

}  // namespace

std::optional<PValue> moment_tail(const Margins& margins, double statistic, std::uint64_t seed,
                                  unsigned workers) {
  const std::vector<Margins> parts = split(margins);
  std::vector<std::vector<double>> draws(parts.size());
  for (std::size_t n = kFirstDraws;; n *= 2) {
    Cumulants total;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::size_t more = n - draws[i].size();
      const auto fresh =
          permute(parts[i], 0, more, more, child_seed(seed, n + i), workers, Sampler::fastest);
      draws[i].insert(draws[i].end(), fresh.draws.begin(), fresh.draws.end());
      total.add(draws[i]);
    }
    const double sd = std::sqrt(total.variance);
    if (sd < kLeastDeviation) return std::nullopt;
    const double prior_noise = std::pow(kSkewRatioSpread * total.variance, 2);
    const double trust = prior_noise / (prior_noise + total.noise_of_third);
    const double ratio =
        std::clamp(std::lerp(kSkewRatio, total.third / total.variance, trust), 1.0, 6.0);
    const double scale = ratio / 4, df = total.variance / (2 * scale * scale);
    const double log_p = Chi2Fit{df, scale, total.mean - scale * df}.log_tail(statistic);

    // How far each cumulant's error moves log p, by Edgeworth's terms at the tilt that reaches G.
    const double tilt = std::sqrt(-2 * log_p) / sd;
    const double of_shape =
        std::hypot(std::pow(tilt, 3) / 6 * std::sqrt(trust * total.noise_of_third),
                   std::pow(tilt, 4) / 4 * total.variance);
    const double of_draws = std::sqrt(tilt * tilt * total.variance / static_cast<double>(n) +
                                      std::pow(tilt, 4) / 4 * total.noise_of_variance);
    // Past 1e-12, fewer digits will do.
    const double slack = std::max(1.0, std::pow(log_p / 28, 2));
    if (of_shape > kMaxShapeError * slack * (n == kFirstDraws ? 2 : 1)) return std::nullopt;
    if ((of_draws <= kTargetError * slack && of_shape <= kMaxShapeError * slack) || n >= kMaxDraws)
      return PValue{log_p, Route::moments, std::hypot(of_shape, of_draws), n};
  }
}

}  // namespace condep
