#pragma once
#include "interaction/fit/cube.hpp"
#include "numerics/ldl.hpp"

namespace condep::interaction {

// Weighted least squares on the terms of the model without interaction. It gives Newton's steps,
// the model's rank on a set of cells, and the directions that the model does not explain.
//
// The term of each row and column together is eliminated. What is left is a parameter for each
// (row, layer) and each (column, layer), bar the first column and the first layer.
class LeastSquares {
 public:
  // Takes one weight for each cell; 0 leaves the cell out.
  void factorise(Shape shape, const double* weights);

  // The model's rank on the cells that have weight.
  [[nodiscard]] std::size_t rank() const { return rank_; }

  // Of the information. Its constant depends on which cells have weight, and on nothing else.
  [[nodiscard]] double log_determinant() const;

  // Writes the function η of the model for which weight·η has the two-way margins of `residuals`.
  void solve(const double* residuals, double* eta);

  // The diagonal of the hat matrix. One less each is that cell's share of the df.
  [[nodiscard]] std::vector<double> leverages() const;

  // The hat matrix is weight × reach. This is Σ Σ value × value′ × reach³ over pairs of different
  // cells, each taken once.
  [[nodiscard]] double paired_cubes(const double* values) const;

  // The parameters that the cells with weight leave undetermined.
  [[nodiscard]] std::vector<std::size_t> undetermined() const;
  // Writes the function of the model that changes one of those and is 0 on the cells with weight.
  void null_function(std::size_t parameter, double* eta);

 private:
  [[nodiscard]] std::size_t row_term(std::size_t row) const { return row * (shape_.layers - 1); }
  [[nodiscard]] std::size_t column_term(std::size_t column) const {
    return row_term(shape_.rows + column - 1);
  }
  void accumulate(const double* weights);
  void write_function(double* eta);

  Shape shape_{};
  std::size_t order_ = 0, rank_ = 0;
  std::vector<double> shares_;          // Each cell's share of the weight of its row and column.
  std::vector<double> inverse_totals_;  // One over that weight, or 0.
  Ldl factor_;
  std::vector<double> values_;
};

}  // namespace condep::interaction
