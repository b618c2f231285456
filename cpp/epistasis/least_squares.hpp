// Weighted least squares on a few long columns.
#pragma once
#include "epistasis/design.hpp"
#include "numerics/ldl.hpp"

namespace condep::epistasis {

// Groups of rows that each have an effect of their own. There may be none.
struct Groups {
  std::vector<std::uint32_t> codes;
  std::size_t size = 0;
};

// Makes the terms orthonormal, in their order, and projects a response on them. A term that the
// earlier ones span is left out, and has 0 for its projection. Reuse one to spare its memory.
class LeastSquares {
 public:
  // The groups' effects come before all terms, which must then be by row. Rows of weight 0 take no
  // part.
  void fit(Design design, const Values& weights, const Values& response, const Groups& groups);
  // Projects another response without factorising again, so its weights should be much the same.
  void project(const Values& weights, const Values& response);

  // The response's coefficient on each orthonormal term.
  [[nodiscard]] std::span<const double> along() const { return along_; }
  // The norm of what the earlier terms leave of one.
  [[nodiscard]] double remainder(std::size_t term) const;
  // The number of parameters in the groups and the first so many terms.
  [[nodiscard]] std::size_t rank(std::size_t n_terms) const;
  // The sum of squares that they explain.
  [[nodiscard]] double explained(std::size_t n_terms) const;

  // Adds their fit, times `scale`, to the total.
  void add_fit(std::size_t n_terms, double scale, Values& total) const;
  // Adds Σ amounts[j] × orthonormal term j.
  void add_along(std::span<const double> amounts, Values& total) const;
  // Returns the coefficients of the terms themselves in that sum.
  [[nodiscard]] Values coefficients(std::span<const double> amounts) const;

 private:
  [[nodiscard]] std::size_t size() const { return design_.size(); }
  // Returns whether every term by cell that is kept stands clear of the earlier ones.
  bool factorise(const Values& gram, const Values& lost);
  // Sets the means of a column, and returns their sum of squares.
  double find_group_means(const double* column, const Values& weights);
  // Returns the sums of squares that the terms lose.
  [[nodiscard]] Values centre_in_groups(const Values& weights);

  const Groups* groups_ = nullptr;
  Design design_;
  std::vector<Values> centred_;
  Ldl factor_;
  Values along_, group_means_, masses_;
  std::size_t n_groups_ = 0;
  double between_groups_ = 0;
};

}  // namespace condep::epistasis
