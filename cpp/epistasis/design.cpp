#include "epistasis/design.hpp"

#include <algorithm>
#include <numeric>

#include "epistasis/constants.hpp"
#include "scores/rows.hpp"

namespace condep::epistasis {
namespace {

// Returns the ratio of the totals, or 0 if the weights are unlike the earlier ones.
double ratio_if_near(const Values& weights, const Values& earlier) {
  std::array<double, 3> sums;
  vectorised([&]() CONDEP_KERNEL {
    const double *w = weights.data(), *v = earlier.data();
    sums = scores::sum_rows<double, 3>(weights.size(), [=](std::size_t i) CONDEP_KERNEL {
      return std::array{w[i], v[i], std::abs(w[i] - v[i])};
    });
  });
  return sums[2] < kNearWeights * sums[1] ? sums[0] / sums[1] : 0;
}

}  // namespace

void Design::keep_first(std::size_t n_terms) {
  by_row.resize(std::min(n_terms, by_row.size()));
  by_cell.resize(n_terms - by_row.size());
}

Values Design::sum_in_cells(const double* column, const Values& weights) const {
  constexpr std::size_t kCopies = 4;  // So that neighbours in one cell need not wait.
  Values sums(kCopies * n_cells);
  const double* w = weights.data();
  double* sum = sums.data();
  const std::size_t n_whole = cells.size() / kCopies * kCopies;
  for (std::size_t i = 0; i < n_whole; i += kCopies)
    for (std::size_t k = 0; k < kCopies; ++k)
      sum[kCopies * cells[i + k] + k] += w[i + k] * column[i + k];
  for (std::size_t i = n_whole; i < cells.size(); ++i) sum[kCopies * cells[i]] += w[i] * column[i];
  for (std::size_t c = 0; c < n_cells; ++c)
    sum[c] = std::accumulate(sum + kCopies * c, sum + kCopies * (c + 1), 0.0);
  sums.resize(n_cells);
  return sums;
}

Values Design::gram(const Values& weights, bool is_rough) const {
  const std::size_t p = size(), n_dense = by_row.size(),
                    n_basis = basis ? basis->terms().size() : 0;
  Values found(p * p);
  const double ratio = is_apart && precedent ? ratio_if_near(weights, precedent->weights) : 0;
  const bool has_most_rows = unused && 4 * unused->size() < weights.size();
  const std::size_t n_known = ratio > 0 || (has_most_rows && n_dense < 2 * n_basis) ? n_basis : 0;
  if (ratio > 0) {
    for (std::size_t i = 0; i < n_known; ++i)
      for (std::size_t j = 1; j <= i; ++j)
        found[i * p + j] = ratio * precedent->gram[i * n_basis + j];
  } else if (n_known) {
    const Values known = basis->products_in(*unused);
    for (std::size_t i = 0; i < n_known; ++i)
      for (std::size_t j = 0; j <= i; ++j) found[i * p + j] = (i == j) - known[i * n_known + j];
  }
  const Values dense = n_known ? products(Terms(by_row).subspan(n_known), by_row, weights)
                               : own_products(by_row, weights);
  for (std::size_t i = n_known; i < n_dense; ++i)
    std::copy_n(&dense[(i - n_known) * n_dense], i + 1, &found[i * p]);
  if (by_cell.empty()) return found;

  // The first term is the constant, so its sums also give the cells' weights.
  const std::size_t n_rough = is_rough ? n_basis : 0;
  const Values rough = n_rough ? basis->sum_in_cells(cells, n_cells, weights) : Values();
  Values sums(n_cells), masses;
  for (std::size_t j = 0; j < p; ++j) {
    const bool is_summed = j > 0 && j < n_rough;
    if (!is_summed && j < n_dense) sums = sum_in_cells(by_row[j], weights);
    for (std::size_t c = 0; c < n_cells; ++c) {
      if (is_summed) sums[c] = rough[c * basis->stride() + j];
      if (j < n_basis && ratio > 0) found[j * p] += sums[c] * by_row[0][0];
      if (j == 0) masses.push_back(sums[c] / by_row[0][0]);
      if (j >= n_dense) sums[c] = masses[c] * by_cell[j - n_dense][c];
    }
    for (std::size_t i = std::max(j, n_dense); i < p; ++i)
      found[i * p + j] = std::inner_product(sums.begin(), sums.end(), by_cell[i - n_dense], 0.0);
  }
  return found;
}

Values Design::times(const double* column, const Values& weights) const {
  Values found = products({&column, 1}, by_row, weights);
  if (by_cell.empty()) return found;
  const Values sums = sum_in_cells(column, weights);
  for (const double* term : by_cell)
    found.push_back(std::inner_product(sums.begin(), sums.end(), term, 0.0));
  return found;
}

void Design::add(std::span<const double> coefficients, Values& total) const {
  const std::size_t n_dense = std::min(coefficients.size(), by_row.size());
  add_terms(by_row, coefficients.first(n_dense), total);
  if (n_dense == coefficients.size()) return;
  Values values(n_cells);
  add_terms(by_cell, coefficients.subspan(n_dense), values);
  for (std::size_t i = 0; i < cells.size(); ++i) total[i] += values[cells[i]];
}

}  // namespace condep::epistasis
