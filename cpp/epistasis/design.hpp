#pragma once
#include <optional>

#include "epistasis/terms.hpp"

namespace condep::epistasis {

// Some weights, and the products of a basis's terms under them, at [i × size + j] for j ≤ i.
struct Precedent {
  Values weights, gram;
};

// The terms of a model: first those with a value for each row, then those with one for each cell of
// a table. The latter cost next to nothing.
struct Design {
  std::vector<const double*> by_row, by_cell;
  std::span<const std::uint16_t> cells;  // That of each row.
  std::size_t n_cells = 0;
  // Shortcuts, which may be left out: the first terms, and the rows of weight 0 if all others
  // have 1.
  const Basis* basis = nullptr;
  std::optional<std::span<const std::uint32_t>> unused;
  // Whether the other terms are by cell, and the basis hardly predicts them. Little about them then
  // depends on the basis's own products.
  bool is_apart = false;
  // If so, this stands in for the basis's own products while the weights stay near its.
  const Precedent* precedent = nullptr;

  [[nodiscard]] std::size_t size() const { return by_row.size() + by_cell.size(); }
  void keep_first(std::size_t n_terms);

  // Returns the weighted products of terms i and j at [i × size() + j], for j ≤ i. If rough,
  // those of the basis with the terms by cell are good to about five digits.
  [[nodiscard]] Values gram(const Values& weights, bool is_rough = false) const;
  // Returns those of each term with a column.
  [[nodiscard]] Values times(const double* column, const Values& weights) const;
  // Adds a combination of the first terms to the total.
  void add(std::span<const double> coefficients, Values& total) const;

 private:
  [[nodiscard]] Values sum_in_cells(const double* column, const Values& weights) const;
};

}  // namespace condep::epistasis
