#include "interaction/bootstrap/normal.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/special.hpp"

namespace condep::interaction {
namespace {

// Marsaglia and Tsang's ziggurat: 256 boxes of equal area under exp(−x²/2), from the base up.
struct Ziggurat {
  static constexpr double kTailStart = 3.6541528853610088, kArea = 4.92867323399e-3;
  double width[257], height[257];

  Ziggurat() {
    height[0] = 0;
    height[1] = std::exp(-kTailStart * kTailStart / 2);
    width[0] = kArea / height[1];
    width[1] = kTailStart;
    for (int box = 1; box < 256; ++box) {
      height[box + 1] = std::min(height[box] + kArea / width[box], 1.0);
      width[box + 1] = std::sqrt(-2 * std::log(height[box + 1]));
    }
  }

  double draw(Random& random) const {
    for (;;) {
      const std::uint64_t bits = random.next(), box = bits & 255;
      const double x = (2 * unit_interval(bits) - 1) * width[box];
      if (std::abs(x) < width[box + 1]) return x;
      if (box == 0) return std::copysign(tail(random), x);
      const double y = height[box] + random.uniform() * (height[box + 1] - height[box]);
      if (y < std::exp(-x * x / 2)) return x;
    }
  }

  static double tail(Random& random) {
    for (;;) {
      const double excess = -std::log(random.uniform()) / kTailStart;
      if (-2 * std::log(random.uniform()) > excess * excess) return kTailStart + excess;
    }
  }
};

}  // namespace

void draw_normals(Random& random, std::span<double> values) {
  static const Ziggurat ziggurat;
  for (double& value : values) value = ziggurat.draw(random);
}

double binomial_quantile(double n, double p, double log_q, double z) {
  const double pq = p * (1 - p), variance = n * pq, zz = z * z;
  if (variance > 200 || (variance > 8 && variance > 4 * zz)) {
    // The Cornish–Fisher expansion for a lattice. For |z| < 7, tails are off by 2% at most.
    const double sd = std::sqrt(variance);
    const double quantile = n * p + sd * z + (2 + 2 * p + (1 - 2 * p) * zz) * (1. / 6) +
                            z * (14 * pq - 2 - (1 + 2 * pq) * zz) / (72 * sd);
    return static_cast<double>(static_cast<std::int64_t>(std::clamp(quantile, 0.0, n)));
  }

  const double odds = p / (1 - p);
  double k = 0, mass = std::exp(n * log_q);
  if (z < 6) {
    for (double rest = normal_tail(-z); rest > mass && k < n; ++k) {
      rest -= mass;
      mass *= odds * (n - k) / (k + 1);
    }
    return k;
  }
  // So close to 1 the distribution function has no digits left: sum the tail from above.
  const double tail = std::max(normal_tail(z), 1e-280);
  for (; k < n && (k < n * p || mass > 1e-6 * tail); ++k) mass *= odds * (n - k) / (k + 1);
  for (double above = mass; above < tail && k > 0; --k) above += mass *= k / (odds * (n - k + 1));
  return k;
}

}  // namespace condep::interaction
