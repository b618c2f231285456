#pragma once
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace condep::inline numerics {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Counts below this are looked up. Beyond it, differences of the entries lose too many digits.
inline constexpr std::int64_t kMaxTabulatedCount = std::int64_t{1} << 20;

struct LogTables {
  const double* x_log_x;
  const double* log_factorial;
};

// Tables for 0..largest, which must be below kMaxTabulatedCount. They are shared by all threads,
// and stay valid for the life of the process.
[[nodiscard]] LogTables log_tables(std::int64_t largest);

[[nodiscard]] inline double x_log_x(double x) { return x > 0 ? x * std::log(x) : 0.0; }

// log Γ(x + 1) − (x log x − x), for x ≥ 0: the small part of a log factorial.
[[nodiscard]] double factorial_remainder(double x);

[[nodiscard]] inline double log_factorial(double x) {
  return x_log_x(x) - x + factorial_remainder(x);
}

// x log(x / mean) − (x − mean), accurate when the two are huge and close.
[[nodiscard]] double deviance(double x, double mean);

// log(x! / y!) − (x − y) log(pivot), accurate when all three are huge and close.
[[nodiscard]] inline double log_factorial_ratio(double x, double y, double pivot) {
  return deviance(x, pivot) - deviance(y, pivot) + factorial_remainder(x) - factorial_remainder(y);
}

// log(exp(a) + exp(b)).
[[nodiscard]] inline double log_add(double a, double b) {
  const double high = a > b ? a : b, low = a > b ? b : a;
  return low > high - 40 ? high + std::log1p(std::exp(low - high)) : high;
}

[[nodiscard]] inline double normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

// log P(χ² ≥ statistic). It stays right where the probability underflows; df = 0 gives 0.
[[nodiscard]] double chi2_log_tail(double statistic, double df);

// The distribution of shift + scale × χ²(df).
struct ScaledChi2 {
  double df, scale = 1, shift = 0;

  [[nodiscard]] double log_tail(double x) const { return chi2_log_tail((x - shift) / scale, df); }
};

}  // namespace condep::inline numerics
