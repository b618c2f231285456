#pragma once
#include <cstddef>
#include <span>
#include <vector>

namespace condep::inline numerics {

// Uᵀ D U of a small symmetric matrix that may be singular, by Eigen. A variable that those before
// it determine is skipped, so the order of the variables is kept. It reuses its memory.
class Ldl {
 public:
  // Starts a matrix of zeros. Only the entries with row ≤ column are read.
  void reset(std::size_t order) { order_ = order, entries_.assign(order * order, 0); }
  double& at(std::size_t row, std::size_t column) { return entries_[row * order_ + column]; }
  [[nodiscard]] const double& at(std::size_t row, std::size_t column) const {
    return entries_[row * order_ + column];
  }

  // Leaves U above the diagonal, and on it 1 / D, or 0 for a variable that is skipped.
  // That is one whose D is not above its floor, by default 1e-10 of its variance.
  void factorise(std::span<const double> floors = {});

  [[nodiscard]] std::size_t order() const { return order_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] double log_determinant() const;

  // Replaces each value by its residual on those before it, and returns the quadratic form.
  double reduce(std::span<double> values) const;
  void back_substitute(std::span<double> values) const;
  // Replaces the values by the inverse times them, and returns the quadratic form.
  double solve(std::span<double> values) const;
  // Returns the whole inverse, with 0 for the variables that are skipped.
  [[nodiscard]] std::vector<double> inverse() const;

 private:
  double& variance(std::size_t p) { return given_[p * (order_ + 1)]; }
  bool try_cholesky(double ridge);
  bool skip_determined();
  void skip_weakest();

  std::size_t order_ = 0, rank_ = 0;
  std::vector<double> entries_, given_, floors_;
};

}  // namespace condep::inline numerics
