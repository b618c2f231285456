#include "distance/correlation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "distance/scalars.hpp"
#include "distance/vectors.hpp"
#include "montecarlo/permutations.hpp"
#include "runtime/parallel.hpp"

// With a_ij and b_ij the distances within x and y, and a_i and b_i their sums over j,
//   n² dCov² = Σ a_ij b_ij − (2/n) Σ a_i b_i + (Σ a_i)(Σ b_i)/n².
// Only the first sum is costly, and a permutation changes only the first two.

namespace condep::distance {
namespace {

// Sums that differ by less than this share of their terms differ only by rounding, and tie. No
// other constant of this component changes a p-value.
constexpr double kRounding = 2e-13;

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// n² dVar². Σ a_ij² is 2n times the sum of squares about the mean.
double variance(const Distances& sample) {
  const auto n = static_cast<double>(sample.row_sums.size());
  double squares = 0, row_squares = 0;
  for (std::size_t start = 0; start < sample.values.size(); start += sample.stride) {
    const std::span values(sample.values.data() + start, sample.row_sums.size());
    const double mean = sum(values) / n;
    for (const double value : values) squares += (value - mean) * (value - mean);
  }
  for (const double row_sum : sample.row_sums) row_squares += row_sum * row_sum;
  const double mean_row_sum = sum(sample.row_sums) / n;
  return 2 * n * squares - 2 * row_squares / n + mean_row_sum * mean_row_sum;
}

// What no permutation changes.
struct Scales {
  double independent;  // The last of the three terms.
  double variance;     // The geometric mean of the two.

  [[nodiscard]] double rounding(double covariance) const {
    return kRounding * (independent + std::abs(covariance));
  }
  [[nodiscard]] double correlation(double covariance, double error) const {
    if (covariance <= error || !(variance > 0)) return 0;
    return covariance >= variance - error ? 1.0 : std::sqrt(covariance / variance);
  }
};

// A sample with the sums that it adds to any pair.
template <class Sample>
struct Summed : Sample {
  using Sample::Sample;
  double mean_row_sum = sum(this->row_sums) / static_cast<double>(this->row_sums.size());
  double own_variance = variance(*this);
};

Scales scales_of(const auto& x, const auto& y) {
  return {x.mean_row_sum * y.mean_row_sum, std::sqrt(x.own_variance * y.own_variance)};
}

// n² dCov², where row i of x meets row partners[i] of y.
double covariance(const auto& x, const auto& y, auto& products,
                  std::span<const std::uint32_t> partners) {
  double rows = 0;
  for (std::size_t i = 0; i < partners.size(); ++i) rows += x.row_sums[i] * y.row_sums[partners[i]];
  return products(partners) - 2 * rows / static_cast<double>(partners.size()) +
         x.mean_row_sum * y.mean_row_sum;
}

// `make_products()` gives a function from the row of y that each row of x meets to Σ a_ij b_ij.
template <class Sample, class MakeProducts>
DistanceCorrelation correlate(const Summed<Sample>& x, const Summed<Sample>& y,
                              std::span<const std::uint32_t> block_ends, const Effort& effort,
                              double work, const MakeProducts& make_products) {
  const Scales scales = scales_of(x, y);
  if (!(scales.variance > 0))
    return {0, std::vector<double>(effort.n_resamples), effort.n_resamples};

  std::vector<std::uint32_t> identity(x.row_sums.size());
  std::iota(identity.begin(), identity.end(), 0u);
  auto observed_products = make_products(effort.workers);
  const double observed = covariance(x, y, observed_products, identity);

  DistanceCorrelation result;
  result.draws = draw_permutations(effort, work, [&] {
    return [&, products = make_products(1), partners = identity](std::uint64_t seed) mutable {
      partners = identity;
      Random random(seed);
      std::uint32_t begin = 0;
      for (const std::uint32_t end : block_ends) {
        random.shuffle(std::span(partners).subspan(begin, end - begin));
        begin = end;
      }
      return covariance(x, y, products, partners);
    };
  });

  const double rounding = scales.rounding(observed);
  result.statistic = scales.correlation(observed, rounding);
  for (double& draw : result.draws) {
    result.n_as_large += draw >= observed - rounding;
    draw = scales.correlation(draw, rounding);
  }
  return result;
}

// Estimated nanoseconds for the statistic and all of its permutations.
double total_work(std::size_t n, std::size_t x_dimensions, std::size_t y_dimensions,
                  std::size_t n_resamples) {
  const double n_statistics = 1.0 + static_cast<double>(n_resamples);
  if (x_dimensions == 1 && y_dimensions == 1) return ScalarProducts::work(n) * n_statistics;
  const double row_sums =
      2 * VectorProducts::work(n, x_dimensions) + 2 * VectorProducts::work(n, y_dimensions);
  return row_sums + VectorProducts::work(n, x_dimensions + y_dimensions) * n_statistics;
}

// A column in the rows where it and another are not NaN. It needs no second sort.
struct SharedRows {
  SharedRows(const Points& own, const Points& other) {
    std::vector<std::int64_t> places(own.size(), -1);
    for (std::size_t row = 0; row < places.size(); ++row) {
      if (std::isnan(own.values[row]) || std::isnan(other.values[row])) continue;
      places[row] = std::ssize(values);
      values.push_back(own.values[row]);
    }
    for (const std::int64_t row : own.order)
      if (places[row] >= 0) order.push_back(places[row]);
  }

  [[nodiscard]] Points points() const { return {values, 1, order}; }

  std::vector<double> values;
  std::vector<std::int64_t> order;
};

}  // namespace

void check_distance_correlation(std::size_t n, std::size_t x_dimensions, std::size_t y_dimensions,
                                std::size_t n_resamples) {
  refuse_weeks_of_work(total_work(n, x_dimensions, y_dimensions, n_resamples));
}

DistanceCorrelation distance_correlation(const Points& x, const Points& y,
                                         std::span<const std::uint32_t> block_ends,
                                         const Effort& effort, const Report& report) {
  WorkMeter meter(total_work(x.size(), x.n_dimensions, y.n_dimensions, effort.n_resamples), report);
  if (x.n_dimensions == 1 && y.n_dimensions == 1) {
    const double work = ScalarProducts::work(x.size());
    const Summed<ScalarDistances> a(x), b(y);
    return correlate(a, b, block_ends, effort, work,
                     [&](unsigned) { return ScalarProducts(a, b, &meter); });
  }
  const double work = VectorProducts::work(x.size(), x.n_dimensions + y.n_dimensions);
  const Summed<VectorDistances> a(x, effort.workers, meter), b(y, effort.workers, meter);
  return correlate(a, b, block_ends, effort, work,
                   [&](unsigned workers) { return VectorProducts(a, b, workers, meter); });
}

std::vector<double> distance_correlation_matrix(std::span<const Points> columns, unsigned workers,
                                                const Report& report) {
  using Sample = Summed<ScalarDistances>;
  const std::size_t size = columns.size(), n = columns[0].size();
  const double work = ScalarProducts::work(n) * static_cast<double>(size * (size + 1) / 2);
  WorkMeter meter(work, report);
  workers = useful_workers(workers, work);
  std::vector<std::optional<Sample>> complete(size);
  parallel_for(size, workers, [&](std::size_t j, unsigned) {
    checkpoint();
    if (columns[j].order.size() == n) complete[j].emplace(columns[j]);
  });
  std::vector<std::uint32_t> identity(n);
  std::iota(identity.begin(), identity.end(), 0u);
  const auto statistic = [&](const Sample& x, const Sample& y) {
    ScalarProducts products(x, y, nullptr);
    const double found = covariance(x, y, products, std::span(identity).first(x.order.size()));
    const Scales scales = scales_of(x, y);
    return scales.correlation(found, scales.rounding(found));
  };
  const auto of_pair = [&](std::size_t i, std::size_t j) -> double {
    if (complete[i] && complete[j])
      return i == j ? complete[i]->own_variance > 0 : statistic(*complete[i], *complete[j]);
    const SharedRows x(columns[i], columns[j]), y(columns[j], columns[i]);
    return x.values.empty() ? NAN : statistic(Sample(x.points()), Sample(y.points()));
  };
  std::vector<double> matrix(size * size);
  parallel_for(size, workers, [&](std::size_t i, unsigned) {
    WorkTally tally(&meter);
    for (std::size_t j = i; j < size; ++j) {
      matrix[i * size + j] = matrix[j * size + i] = of_pair(i, j);
      tally.add(ScalarProducts::work(n));
    }
  });
  return matrix;
}

}  // namespace condep::distance
