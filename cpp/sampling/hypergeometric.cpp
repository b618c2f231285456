#include "sampling/hypergeometric.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace condep {
namespace {

using Int = std::int32_t;

// Few items are fastest taken one by one, then small means by inversion, and the rest by rejection.
constexpr Int kMaxUrnSteps = 20;
constexpr float kMaxInvertedMean = 48;

template <class T>
CONDEP_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}

// Swapping the table's rows or columns can bring both margins to half the total or less.
CONDEP_INLINE Int folded(Int margin, Int total) { return lesser(margin, total - margin); }

CONDEP_INLINE Int unfolded(Int found, Int total, Int marked, Int taken) {
  const Int among_taken = 2 * taken > total ? folded(marked, total) - found : found;
  return 2 * marked > total ? taken - among_taken : among_taken;
}

// Takes the items of the smallest of the 2×2 table's four margins, one at a time.
CONDEP_INLINE void draw_from_urn(WideRandom& random, std::size_t count, Int n_steps,
                                 const Int* __restrict total, const Int* __restrict marked,
                                 const Int* __restrict taken, Int* __restrict out) {
  alignas(64) Int steps[kMaxBlock], good[kMaxBlock];
  alignas(64) std::uint32_t bounds[kMaxBlock], picks[kMaxBlock];
  for (std::size_t i = 0; i < count; ++i) {
    const Int a = folded(marked[i], total[i]), b = folded(taken[i], total[i]);
    steps[i] = lesser(a, b);
    out[i] = good[i] = a + b - steps[i];
  }
  for (Int step = 0; step < n_steps; ++step) {
    for (std::size_t i = 0; i < count; ++i)
      bounds[i] = static_cast<std::uint32_t>(total[i] > step ? total[i] - step : 1);
    fill_below(random, bounds, picks, count);
    for (std::size_t i = 0; i < count; ++i)
      good[i] -= (static_cast<Int>(picks[i]) < good[i]) & (step < steps[i]);
  }
  for (std::size_t i = 0; i < count; ++i)
    out[i] = unfolded(out[i] - good[i], total[i], marked[i], taken[i]);
}

// exp(x) for x in [−700, 1], to a relative 1e-12, in arithmetic that vectorises.
CONDEP_INLINE double plain_exp(double x) {
  constexpr double kRounder = 0x1.8p52;
  const double shifted = x * 1.4426950408889634 + kRounder;
  const double r = x - (shifted - kRounder) * 0.6931471805599453;
  const double r2 = r * r, r4 = r2 * r2;
  const double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
  const double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040));
  const double high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800);
  const double power = std::bit_cast<double>((std::bit_cast<std::uint64_t>(shifted) + 1023) << 52);
  return (low + r4 * (middle + r4 * high)) * power;
}

// Subtracts P(0), P(1), ... from a uniform until it turns negative. Both are kept multiplied by the
// recurrence's denominators, so no step divides. Returns false if the draws must be made again.
CONDEP_INLINE bool draw_by_inversion(WideRandom& random, const double* __restrict table,
                                     std::size_t count, const Int* __restrict total,
                                     const Int* __restrict marked, const Int* __restrict taken,
                                     Int* __restrict out) {
  constexpr int kStepsAtOnce = 4, kMaxSteps = 160;
  // Rounding must not let the masses add up to over 1, which would cut the upper tail off.
  constexpr double kShortfall = 1e-7;
  alignas(64) std::uint64_t words[kMaxBlock];
  alignas(64) double left[kMaxBlock], mass[kMaxBlock], scale[kMaxBlock];
  alignas(64) double first[kMaxBlock], second[kMaxBlock], rest[kMaxBlock];
  alignas(64) std::int64_t n_passed[kMaxBlock];
  random.fill(words, count);
  for (std::size_t i = 0; i < count; ++i) {
    const Int n = total[i], a = folded(marked[i], n), b = folded(taken[i], n);
    mass[i] = (table[n - a] - table[n]) + (table[n - b] - table[n - a - b]);
    first[i] = a, second[i] = b, rest[i] = n - a - b;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const double inverse = 1 / (rest[i] + 16);
    mass[i] = plain_exp(mass[i] - kShortfall);
    left[i] = unit_interval(words[i]);
    scale[i] = (inverse * inverse) * (inverse * inverse);
    n_passed[i] = 0;
  }
  int step = 0;
  for (std::uint64_t all_done = 0; all_done >> 63 == 0; step += kStepsAtOnce) {
    if (step == kMaxSteps) return false;
    all_done = ~std::uint64_t{0};
    double shares[kStepsAtOnce];
    for (int k = 0; k < kStepsAtOnce; ++k) shares[k] = 1.0 / (step + k + 1);
    for (std::size_t i = 0; i < count; ++i) {
      double u = left[i] * scale[i], p = mass[i] * scale[i];
      std::int64_t passed = n_passed[i];
      for (int k = 0; k < kStepsAtOnce; ++k) {
        const double j = step + k;
        u = (u - p) * (rest[i] + (j + 1));
        p *= (first[i] - j) * (second[i] - j) * shares[k];
        passed += static_cast<std::int64_t>(std::bit_cast<std::uint64_t>(u) >> 63);
      }
      left[i] = u, mass[i] = p, n_passed[i] = passed;
      all_done &= std::bit_cast<std::uint64_t>(u);
    }
  }
  for (std::size_t i = 0; i < count; ++i)
    out[i] = unfolded(step - static_cast<Int>(n_passed[i]), total[i], marked[i], taken[i]);
  return true;
}

CONDEP_INLINE bool has_small_means(std::size_t count, const Int* total, const Int* marked,
                                   const Int* taken) {
  int any_large = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto a = static_cast<float>(folded(marked[i], total[i]));
    const auto b = static_cast<float>(folded(taken[i], total[i]));
    any_large |= a * b > kMaxInvertedMean * static_cast<float>(total[i]);
  }
  return !any_large;
}

// The draws that are still to be accepted. A candidate is an offset from the mode.
template <class Number>
struct Pending {
  alignas(64) Number cell[4][kMaxBlock];  // The 2×2 table at the mode, row by row.
  alignas(64) double centre[kMaxBlock], width[kMaxBlock], constant[kMaxBlock];
  alignas(64) Int below[kMaxBlock], span[kMaxBlock], lane[kMaxBlock];

  CONDEP_INLINE void copy(std::size_t from, std::size_t to) {
    for (auto& row : cell) row[to] = row[from];
    centre[to] = centre[from];
    width[to] = width[from];
    constant[to] = constant[from];
    below[to] = below[from];
    span[to] = span[from];
    lane[to] = lane[from];
  }
};

constexpr double kLargeCell = (kHugeTableSize + 1) / 2;

// log((cell + offset)! / cell!), less offset × log(cell) for a large cell, by Stirling's series.
CONDEP_INLINE double huge_term(const double* __restrict table, double cell, double offset) {
  const bool large = cell >= kLargeCell;
  const double y = large ? cell : kLargeCell, x = y + (large ? offset : 0);
  const double v = offset / (x + y), w = v * v;
  const double series = w * (1. / 3 + w * (1. / 5 + w * (1. / 7 + w * (1. / 9))));
  const double stirling = offset * v + v + (2 * x + 1) * v * series - offset / (12 * x * y);
  const double exact = table[static_cast<Int>(large ? 0 : cell + offset)] -
                       table[static_cast<Int>(large ? 0 : cell)];
  return exact + (large ? stirling : 0);
}

template <class Number>
CONDEP_INLINE void prepare(Pending<Number>& __restrict p, const double* __restrict table,
                           std::size_t count, const Number* __restrict total,
                           const Number* __restrict marked, const Number* __restrict taken) {
  for (std::size_t i = 0; i < count; ++i) {
    const double n = total[i], k = marked[i], m = taken[i];
    const double inverse = 1 / ((n + (n < 1)) * (n - 1 + 2 * (n < 2)));
    const double mean = k * m * (n - 1 + 2 * (n < 2)) * inverse;
    const double spread = std::sqrt(mean * (n - k) * (n - m) * inverse + 0.5);
    auto mode = static_cast<Number>((k + 1) * (m + 1) / (n + 2));
    if constexpr (std::is_same_v<Number, double>) {
      const double least = k + m > n ? k + m - n : 0;
      mode = std::floor(lesser(mode > least ? mode : least, lesser(k, m)));
    }
    const Number a = mode, b = marked[i] - mode, c = taken[i] - mode;
    const Number d = total[i] - marked[i] - c;
    // No 53-bit uniform is small enough to accept a candidate beyond this reach.
    const auto reach = static_cast<Number>(static_cast<Int>(40 * spread));
    p.cell[0][i] = a, p.cell[1][i] = b, p.cell[2][i] = c, p.cell[3][i] = d;
    p.below[i] = static_cast<Int>(lesser(lesser(a, d), reach));
    p.span[i] = static_cast<Int>(lesser(lesser(b, c), reach)) + p.below[i] + 1;
    p.centre[i] = mean - mode + p.below[i] + 0.5;
    p.width[i] = 1.7155277699214135 * spread + 0.8989161620588988;  // √(8/e), 3 − √(12/e)
    p.lane[i] = static_cast<Int>(i);
    if constexpr (std::is_same_v<Number, Int>)
      p.constant[i] = (table[a] + table[d]) + (table[b] + table[c]);
  }
  if constexpr (std::is_same_v<Number, double>) {
    for (std::size_t i = 0; i < count; ++i) {
      double large[4];
      for (int c = 0; c < 4; ++c) large[c] = p.cell[c][i] >= kLargeCell ? p.cell[c][i] : 1;
      p.constant[i] = std::log(large[1] * large[2] / (large[0] * large[3]));
    }
  }
}

// log P(mode + offset) − log P(mode).
template <class Number>
CONDEP_INLINE double log_height(const Pending<Number>& __restrict p, const double* __restrict table,
                                std::size_t i, Int offset) {
  const Number a = p.cell[0][i], b = p.cell[1][i], c = p.cell[2][i], d = p.cell[3][i];
  if constexpr (std::is_same_v<Number, Int>) {
    return p.constant[i] -
           ((table[a + offset] + table[d + offset]) + (table[b - offset] + table[c - offset]));
  } else {
    return p.constant[i] * offset - (huge_term(table, a, offset) + huge_term(table, d, offset)) -
           (huge_term(table, b, -offset) + huge_term(table, c, -offset));
  }
}

// Stadlober's ratio of uniforms. Rejected lanes are packed together and tried again.
template <class Number>
CONDEP_INLINE void draw_by_rejection(WideRandom& random, const double* __restrict table,
                                     std::size_t count, const Number* total, const Number* marked,
                                     const Number* taken, Number* __restrict out) {
  Pending<Number> p;
  prepare(p, table, count, total, marked, taken);
  alignas(64) std::uint64_t words[2][kMaxBlock];
  alignas(64) Number candidate[kMaxBlock];
  alignas(64) Int rejected[kMaxBlock], again[kMaxBlock];
  while (count > 0) {
    const std::size_t padded = round_up(count, kLanes);
    random.fill(words[0], padded);
    random.fill(words[1], padded);
    for (std::size_t i = 0; i < padded; ++i) {
      const double u = unit_interval(words[0][i]);
      const double x = p.centre[i] + p.width[i] * (unit_interval(words[1][i]) - 0.5) / u;
      const double last = p.span[i] - 0.5, inside = lesser(x > 0 ? x : 0, last);
      const Int offset = static_cast<Int>(inside) - p.below[i];
      const double height = log_height(p, table, i, offset);
      const double limit = plain_exp(height > -100 ? height : -100);
      rejected[i] = (x >= 0 ? (x < p.span[i] ? limit : 0) : 0) < u * u;
      candidate[i] = p.cell[0][i] + offset;
    }
    std::size_t n_again = 0;
    for (std::size_t i = 0; i < count; ++i) {
      out[p.lane[i]] = candidate[i];
      again[n_again] = static_cast<Int>(i);
      n_again += static_cast<std::size_t>(rejected[i]);
    }
    for (count = 0; count < n_again; ++count) p.copy(static_cast<std::size_t>(again[count]), count);
  }
}

}  // namespace

template <class Number>
void draw_hypergeometric(WideRandom& shared_random, const double* log_factorial, std::size_t count,
                         const Number* total, const Number* marked, const Number* taken,
                         Number* out) {
  vectorised([&]() CONDEP_KERNEL {
    WideRandom random = shared_random;  // A local copy can stay in registers.
    Int n_steps = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Number least =
          lesser(lesser(marked[i], total[i] - marked[i]), lesser(taken[i], total[i] - taken[i]));
      const auto steps = static_cast<Int>(lesser<Number>(least, kMaxUrnSteps + 1));
      n_steps = steps > n_steps ? steps : n_steps;
    }
    if (n_steps == 0) {
      for (std::size_t i = 0; i < count; ++i) out[i] = lesser(marked[i], taken[i]);
      return;
    }
    bool is_drawn = false;
    if constexpr (std::is_same_v<Number, Int>) {
      if ((is_drawn = n_steps <= kMaxUrnSteps))
        draw_from_urn(random, count, n_steps, total, marked, taken, out);
      else if (has_small_means(count, total, marked, taken))
        is_drawn = draw_by_inversion(random, log_factorial, count, total, marked, taken, out);
    }
    if (!is_drawn) draw_by_rejection(random, log_factorial, count, total, marked, taken, out);
    shared_random = random;
  });
}

template void draw_hypergeometric(WideRandom&, const double*, std::size_t, const Int*, const Int*,
                                  const Int*, Int*);
template void draw_hypergeometric(WideRandom&, const double*, std::size_t, const double*,
                                  const double*, const double*, double*);

}  // namespace condep
