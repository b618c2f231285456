#include "interaction/measures.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/special.hpp"

namespace condep {

double total_entropy(std::span<const Count> counts) {
  constexpr Count kSmall = 16383;
  static const double* const small = log_tables(kSmall).x_log_x;
  const Count n = std::reduce(counts.begin(), counts.end());
  double sum = 0;
  if (n <= kSmall) {
    for (const Count count : counts) sum += small[count];
    return small[n] - sum;
  }
  // This form keeps its digits when one level holds nearly every row.
  for (const Count count : counts) {
    const auto size = static_cast<double>(count);
    if (count > 0) sum += size * std::log1p(static_cast<double>(n - count) / size);
  }
  return sum;
}

double PairEntropies::information() const {
  const double shared = first + second - joint;
  return shared > 1e-14 * joint ? shared : 0;
}

double PairEntropies::distance() const {
  const double larger = std::max(first, second);
  const double unshared = larger - information();
  return unshared > 1e-14 * joint ? unshared / larger : 0;
}

InteractionMeasures interaction_measures(Count n, PairEntropies plain, PairEntropies given_target) {
  if (n == 0) return {};
  return {n, (given_target.information() - plain.information()) / static_cast<double>(n),
          given_target.distance() - plain.distance()};
}

InteractionMeasures interaction_measures(std::span<const Count> counts, Shape shape) {
  const std::size_t pairs = shape.rows * shape.columns;
  std::vector<Count> memory(2 * pairs + shape.rows + shape.columns);
  const std::span<Count> all(memory), layer = all.first(pairs), pooled = all.subspan(pairs, pairs);
  const auto first = all.subspan(2 * pairs, shape.rows), second = all.last(shape.columns);
  const auto add = [&](PairEntropies& sums, std::span<const Count> table) {
    std::ranges::fill(all.subspan(2 * pairs), 0);
    for (std::size_t i = 0; i < shape.rows; ++i) {
      for (std::size_t j = 0; j < shape.columns; ++j) {
        first[i] += table[i * shape.columns + j];
        second[j] += table[i * shape.columns + j];
      }
    }
    sums.first += total_entropy(first);
    sums.second += total_entropy(second);
    sums.joint += total_entropy(table);
  };

  PairEntropies plain, given_target;
  for (std::size_t start = 0; start < counts.size(); start += shape.n_cells()) {
    std::ranges::fill(pooled, 0);
    for (std::size_t k = 0; k < shape.layers; ++k) {
      for (std::size_t pair = 0; pair < pairs; ++pair)
        pooled[pair] += layer[pair] = counts[start + pair * shape.layers + k];
      add(given_target, layer);
    }
    add(plain, pooled);
  }
  return interaction_measures(std::reduce(counts.begin(), counts.end()), plain, given_target);
}

}  // namespace condep
