#pragma once
#include "epistasis/least_squares.hpp"

namespace condep::epistasis {

// A linear or logistic predictor, with what one step of weighted least squares needs to improve it.
struct Predictor {
  Values values;
  Values weights, response;  // The working ones. A measurement's response is its residual.
  double deviance = 0;       // Of a binary target.
};

// A score's variance over what independent residuals would give. A mixed model's are under 1.
struct Dispersions {
  double product, omnibus;
};

// The target, and its fit on the covariates alone. It has only the rows that are complete in those.
struct Target {
  // `start` is any predictor. The part of it that the terms do not span stays as an offset. The
  // first of the `terms` is the constant.
  Target(bool is_binary, std::vector<std::uint32_t> rows, Values values, Values start,
         std::vector<Values> terms, Groups groups, Dispersions dispersions);

  [[nodiscard]] std::size_t n_rows() const { return rows.size(); }
  [[nodiscard]] std::size_t n_padded() const { return values.size(); }

  // Sets a predictor to the fit, in the rows that are used.
  void restrict_to(const Values& used, Predictor& predictor) const;
  // Sets the rest of a predictor from its values. `used` is 1 or 0 for each row.
  void update(const Values& used, Predictor& predictor) const;
  // Takes the step that was solved for, in so many terms, or as much of it as lowers the deviance.
  // Returns that share.
  double step(const LeastSquares& solved, std::size_t n_terms, const Values& used,
              Predictor& predictor) const;
  // Takes steps in the first `n_moved` terms until one is negligible. That one is left
  // untaken, in `solved`.
  void converge(const Design& design, std::size_t n_moved, const Values& used, Predictor& predictor,
                LeastSquares& solved) const;

  const bool is_binary;
  const std::vector<std::uint32_t> rows;  // Where they stand in the columns.
  const bool has_first_rows;              // They are 0, 1, 2 and so on.
  const Groups groups;
  const Dispersions dispersions;
  Values values, all_rows;
  Basis basis;
  Terms terms;  // Those of the basis.
  Predictor fit;
  Values scores;        // Its weights times its response: the target less its mean.
  Precedent precedent;  // Under the weights of the fit.
  double total_weight = 0;
  std::size_t rank = 0;

 private:
  Values deviances_;  // Of each row of a binary target.
};

}  // namespace condep::epistasis
