// The terms of a model, as long columns. BLAS does their products.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

namespace condep::epistasis {

// A value for each row, padded with zeros to a multiple of kRowStep.
using Values = std::vector<double>;
using Terms = std::span<const double* const>;
inline constexpr std::size_t kRowStep = 8;

// Row by row.
void multiply(const double* a, const double* b, std::span<double> product);

// Returns Σ weights × left[i] × right[j] at [i × right.size() + j].
[[nodiscard]] Values products(Terms left, Terms right, const Values& weights);

// The same for j ≤ i, where both are the same terms. No weight may be negative.
[[nodiscard]] Values own_products(Terms terms, const Values& weights);

// Adds Σ coefficients[j] × terms[j] to the total.
void add_terms(Terms terms, std::span<const double> coefficients, Values& total);

// Orthonormal terms, by column and by row.
class Basis {
 public:
  Basis() = default;
  Basis(Values columns, std::size_t length);

  [[nodiscard]] Terms terms() const { return terms_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }

  // Returns the rough weighted sum of each term in each cell, at [cell × stride() + term].
  [[nodiscard]] Values sum_in_cells(std::span<const std::uint16_t> cells, std::size_t n_cells,
                                    const Values& weights) const;
  // Returns the terms' products over some rows, as `own_products` does.
  [[nodiscard]] Values products_in(std::span<const std::uint32_t> rows) const;

 private:
  Values columns_;
  std::vector<const double*> terms_;
  std::vector<float> by_row_;
  std::size_t stride_ = 0;
};

}  // namespace condep::epistasis
