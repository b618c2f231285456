#include "epistasis/factor.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "epistasis/constants.hpp"
#include "numerics/orthonormal.hpp"
#include "numerics/special.hpp"
#include "runtime/isa.hpp"

namespace condep::epistasis {
namespace {

std::size_t count_of(std::span<const std::uint8_t> codes, std::size_t level) {
  std::uint32_t count = 0;
  vectorised([&]() CONDEP_KERNEL {
    std::uint32_t sum = 0;
    for (const auto code : codes) sum += code == static_cast<std::uint8_t>(level);
    count = sum;
  });
  return count;
}

}  // namespace

Factor::Factor(Description description, const Target& target) : own_(std::move(description)) {
  std::vector<std::uint8_t> codes;
  classify(target, codes);
  if (is_measured())
    n_crossed = 2, unit = own_.unit;
  else
    tabulate(codes);
  predict(codes, target);
}

std::size_t Factor::n_functions() const { return is_measured() ? 2 + own_.n_waves : table_.size(); }

void Factor::classify(const Target& target, std::vector<std::uint8_t>& codes) const {
  const auto* all = static_cast<const std::uint8_t*>(own_.classes.codes);
  codes.resize(target.n_rows());
  if (target.has_first_rows)
    std::copy_n(all, codes.size(), codes.data());
  else
    std::ranges::transform(target.rows, codes.data(), [all](auto row) { return all[row]; });
}

void Factor::tabulate(std::span<const std::uint8_t> codes) {
  const std::size_t n_levels = own_.classes.n_levels;
  Values shares(n_levels);
  double total = 0;
  for (std::size_t a = 0; a < n_levels; ++a) {
    const std::size_t count = count_of(codes, a);
    total += shares[a] = static_cast<double>(count);
    if (count) levels.push_back(a);
  }
  if (levels.size() < 2) return;
  for (double& share : shares) share /= total;
  std::ranges::stable_sort(levels, std::greater{}, [&](std::size_t a) { return shares[a]; });
  const auto indicator = [&](std::size_t place) {
    Values function(n_levels);
    function[levels[place]] = 1;
    return function;
  };

  const bool is_ordered = !own_.scores.empty();
  n_crossed = std::min(levels.size() - 1, is_ordered ? kMostPowers : kMostContrasts);
  // The powers are of scores from −1 to 1, and weighted so that sums over levels are means.
  double centre = 0, reach = 0;
  for (const auto a : levels) centre += is_ordered ? shares[a] * own_.scores[a] : 0;
  for (const auto a : levels)
    reach = std::max(reach, is_ordered ? std::abs(own_.scores[a] - centre) : 0);
  const std::size_t height = levels.size();
  Values columns(height * (n_crossed + 1));
  for (std::size_t place = 0; place < height; ++place) {
    const double root = columns[place] = std::sqrt(shares[levels[place]]);
    const double score = reach > 0 ? (own_.scores[levels[place]] - centre) / reach : 0;
    for (std::size_t k = 0; k < n_crossed; ++k)
      columns[(k + 1) * height + place] =
          is_ordered ? score * columns[k * height + place] : root * (place == k);
  }
  const Values norms = orthonormalise(columns, height);
  if (reach > 0) unit = 1 / (norms[1] * reach);
  table_.assign(n_crossed, Values(n_levels));
  for (std::size_t k = 0; k < n_crossed; ++k)
    for (std::size_t place = 0; place < height; ++place)
      table_[k][levels[place]] =
          columns[(k + 1) * height + place] / std::sqrt(shares[levels[place]]);
  if (n_crossed + 1 < levels.size())
    for (std::size_t k = is_ordered ? 1 : n_crossed + 1; k < levels.size(); ++k)
      table_.push_back(indicator(k));
  for (Values& function : table_) function.push_back(0);
}

void Factor::write(std::span<const std::uint8_t> codes, std::span<Values> functions) const {
  if (!is_measured()) {
    for (std::size_t k = 0; k < functions.size(); ++k)
      std::ranges::transform(codes, functions[k].data(),
                             [values = table_[k].data()](auto code) { return values[code]; });
    return;
  }
  // The line, a bounded bend, the square, and the other polynomials of Chebyshev in the wave.
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const double x = own_.line[i], u = own_.wave[i], seen = codes[i] < own_.classes.n_levels;
    double previous = u, current = seen * (2 * u * u - 1);
    const double first[] = {x, current, x * x, u};
    for (std::size_t k = 0; k < functions.size(); ++k) {
      if (k >= std::size(first)) previous = std::exchange(current, 2 * u * current - previous);
      functions[k][i] = k < std::size(first) ? first[k] : current;
    }
  }
}

std::vector<Values> Factor::rough_products(std::span<const std::uint8_t> codes,
                                           const Target& target, const Values& weights) const {
  // Each level has several cells, so that neighbours need not wait.
  constexpr std::size_t kCopies = 4;
  std::vector<std::uint16_t> cells(codes.size());
  vectorised([code = codes.data(), cell = cells.data(), n = cells.size()]() CONDEP_KERNEL {
    for (std::size_t i = 0; i < n; ++i)
      cell[i] =
          static_cast<std::uint16_t>(code[i] * kCopies + static_cast<std::uint16_t>(i) % kCopies);
  });
  const std::size_t n_cells = (own_.classes.n_levels + 1) * kCopies;
  const Values sums = target.basis.sum_in_cells(cells, n_cells, weights);
  std::vector<Values> found(n_crossed, Values(target.terms.size()));
  for (std::size_t k = 0; k < n_crossed; ++k)
    for (std::size_t c = 0; c < n_cells; ++c)
      for (std::size_t j = 0; j < found[k].size(); ++j)
        found[k][j] += table_[k][c / kCopies] * sums[c * target.basis.stride() + j];
  return found;
}

void Factor::predict(std::span<const std::uint8_t> codes, const Target& target) {
  predictions.resize(n_crossed);
  const std::size_t n_terms = target.terms.size();
  if (n_terms < 2 || n_crossed == 0) return;
  const auto missing = static_cast<std::uint8_t>(own_.classes.n_levels);
  const auto n_seen = static_cast<double>(codes.size() - count_of(codes, missing));
  const double seen = n_seen / static_cast<double>(codes.size());
  const double df = static_cast<double>(n_terms - 1);
  // Rough sums clear nearly every column that the covariates do not predict.
  const auto is_clear = [&](const Values& along) {
    const double chi2 = std::inner_product(along.begin(), along.end(), along.begin(), 0.0) / seen;
    return chi2_log_tail(1.01 * chi2, df) > std::log(kPredictionLevel);
  };
  if (!is_measured() &&
      std::ranges::all_of(rough_products(codes, target, target.all_rows), is_clear))
    return;
  std::vector<Values> functions(n_crossed, Values(target.n_padded()));
  write(codes, functions);
  std::vector<const double*> columns;
  Values squares(n_crossed, n_seen);
  for (std::size_t k = 0; k < n_crossed; ++k) {
    Values& function = functions[k];
    columns.push_back(function.data());
    if (!is_measured()) continue;
    const double mean = std::accumulate(function.begin(), function.end(), 0.0) / n_seen;
    for (std::size_t i = 0; i < codes.size(); ++i) function[i] -= codes[i] == missing ? 0 : mean;
    squares[k] = std::inner_product(function.begin(), function.end(), function.begin(), 0.0);
  }
  const Values along = products(columns, target.terms, target.all_rows);
  for (std::size_t k = 0; k < n_crossed; ++k) {
    // Missing values were taken as the mean, which shrinks the coefficients by their share.
    Values coefficients(along.data() + k * n_terms, along.data() + (k + 1) * n_terms);
    double sum = 0;
    for (double& value : coefficients) value /= seen, sum += value * value;
    const double explained = squares[k] > 0 ? sum * seen / squares[k] : 0;
    if (chi2_log_tail(explained * n_seen, df) < std::log(kPredictionLevel))
      predictions[k] = {std::move(coefficients), std::min(explained, 1.0)};
  }
}

}  // namespace condep::epistasis
