#include "montecarlo/saddlepoint.hpp"

#include <algorithm>
#include <array>

#include "numerics/special.hpp"

namespace condep::inline montecarlo {
namespace {

constexpr double kNodeSpacing = 0.2;
// Barndorff-Nielsen's formula is 0/0 at the mean, so it starts this many standard deviations above.
constexpr double kCentre = 0.4;

// α + βs + γu + δ / (1 − s) through four nodes, where u = −log(1 − s). That is exact for a shifted
// χ² with Bartlett's term. It is held as a line, cosh and sinh about the middle of the nodes.
struct Curve {
  double middle, spacing, level, slope, even, odd;

  Curve(const GeneratingFunction& function, std::size_t first, double node_spacing)
      : middle(node_spacing * (static_cast<double>(first) + 1.5)), spacing(node_spacing) {
    const auto k = [&](std::size_t i) { return function.at(first + i).log_mgf; };
    const double near = spacing / 2, far = 3 * near, rise = (k(2) - k(1)) / 2;
    even = (k(0) + k(3) - k(1) - k(2)) / 2 / (std::cosh(far) - std::cosh(near));
    odd = ((k(3) - k(0)) / 2 - 3 * rise) / (std::sinh(far) - 3 * std::sinh(near));
    level = (k(1) + k(2)) / 2 - even * std::cosh(near);
    slope = (rise - odd * std::sinh(near)) / near;
  }

  [[nodiscard]] double tilt(double x) const { return -std::expm1(-middle - spacing * (x - 1.5)); }

  // K and its first three derivatives in s, at x nodes past the first.
  [[nodiscard]] std::array<double, 4> operator()(double x) const {
    const double gap = spacing * (x - 1.5), y = std::exp(gap), growth = y * std::exp(middle);
    const double rising = (even + odd) / 2 * y, falling = (even - odd) / 2 / y;
    return {level + slope * gap + rising + falling, (slope + rising - falling) * growth,
            (slope + 2 * rising) * growth * growth,
            (2 * slope + 6 * rising) * growth * growth * growth};
  }
};

// Near and below the mean: the χ² with the first three cumulants.
std::optional<Saddle> if_central(const Curve& curve, double half, double doubt) {
  const auto [k, mean, variance, third] = curve(0);
  if (!(variance > 0) || half > mean + kCentre * std::sqrt(variance)) return std::nullopt;
  const double scale = std::max(third / (4 * variance), 1e-3), df = variance / (2 * scale * scale);
  const ScaledChi2 fit{df, scale, mean - df * scale};
  return Saddle{fit.log_tail(half), 0, 0, doubt, 2 * variance, true};
}

}  // namespace

// The curve's error goes as df × spacing⁴.
const TiltNodes& nodes_for(double df) {
  static const TiltNodes usual(kNodeSpacing);
  const double spacing = std::pow(2 / df, 0.25);
  if (spacing >= kNodeSpacing) return usual;
  thread_local std::optional<TiltNodes> finer;
  return finer.emplace(spacing);
}

std::optional<Saddle> find_saddle(GeneratingFunction& function, const TiltNodes& nodes,
                                  double statistic, double df) {
  constexpr auto kLast = static_cast<double>(TiltNodes::kCount - 4);
  const double half = statistic / 2;
  double place = std::log(statistic / df) / nodes.spacing();
  for (int attempt = 0;; ++attempt) {
    const auto first = static_cast<std::size_t>(std::clamp(std::floor(place - 1), 0.0, kLast));
    if (!function.prepare(first)) return std::nullopt;
    const Curve curve(function, first, nodes.spacing());
    const auto doubt_at = [&](double x) {
      return std::abs(function.at(first + static_cast<std::size_t>(std::ceil(x))).correction);
    };
    if (first == 0)
      if (const auto central = if_central(curve, half, doubt_at(1))) return central;
    const bool is_below = curve(0.25)[1] > half, is_beyond = curve(2.75)[1] < half;
    double x = is_below ? 0.25 : 2.75;
    if (attempt < 7 && ((is_below && first > 0) || (is_beyond && first < kLast))) {
      // The mean of a χ² grows as exp(u). That of G may not, hence the limit.
      const double ratio = half / std::max(curve(x)[1], 1e-9);
      place =
          static_cast<double>(first) + x + std::clamp(std::log(ratio) / nodes.spacing(), -8.0, 8.0);
      continue;
    }
    if (!is_beyond) {
      double low = 0;
      for (int step = 0; step < 20; ++step)
        (curve((low + x) / 2)[1] < half ? low : x) = (low + x) / 2;
    }
    const auto [k, mean, variance, third] = curve(x);
    const double s = curve.tilt(x), log_chernoff = k - s * half;
    if (!(log_chernoff < 0)) return std::nullopt;
    const double root = std::sqrt(-2 * log_chernoff);
    const double z = root + std::log(s * std::sqrt(std::max(variance, 1e-9)) / root) / root;
    const double log_half = chi2_log_tail(z * z, 1) - std::log(2.0);
    return Saddle{z > 0 ? log_half : std::log(normal_tail(z)),
                  log_chernoff,
                  s,
                  doubt_at(x),
                  2 * variance * (1 - s) * (1 - s),
                  variance > 0 && std::abs(mean - half) < 1e-3 * half};
  }
}

}  // namespace condep::inline montecarlo
