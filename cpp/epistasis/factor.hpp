#pragma once
#include <algorithm>

#include "epistasis/target.hpp"
#include "tables/column.hpp"

namespace condep::epistasis {

inline constexpr std::uint32_t kMostLevels = 255;

// A tested column, as it is handed over.
struct Description {
  Column classes;  // Its levels, or intervals of a measurement. Each may have its own variance.
  Values scores;   // Those of ordered levels. Otherwise empty.
  // A measurement in each of the target's rows, and 0 where it is missing: the value, and a
  // monotone function of it in [−1, 1], whose first polynomials make its main effect smooth.
  Values line, wave;
  std::size_t n_waves = 0;
  double unit = 1;  // The change of the line for one unit of the measurement.
};

// Among relatives, how much more a column's scores vary than those of other columns.
struct Inflation {
  double factor = 1;
  double echo = 0;  // The share of a true interaction's χ² that shows in the factor.

  [[nodiscard]] double beside(double chi2) const { return std::max(factor - echo * chi2, 1.0); }
};

// The functions of a tested column that enter a model. The first few are crossed with those of the
// other column, and the very first is the trend, if the column has one.
class Factor {
 public:
  Factor(Description description, const Target& target);

  [[nodiscard]] const Column& classes() const { return own_.classes; }
  [[nodiscard]] bool is_measured() const { return !own_.line.empty(); }
  [[nodiscard]] std::size_t n_functions() const;
  // Of levels only. The crossed functions have mean 0 and variance 1, and are uncorrelated.
  [[nodiscard]] double at(std::size_t function, std::size_t level) const {
    return table_[function][level];
  }

  // Writes the class of each of the target's rows.
  void classify(const Target& target, std::vector<std::uint8_t>& codes) const;
  // Writes the first functions, which are 0 where the column is missing.
  void write(std::span<const std::uint8_t> codes, std::span<Values> functions) const;
  // Of levels only. Returns each crossed function's weighted products with the target's terms, to
  // about five digits.
  [[nodiscard]] std::vector<Values> rough_products(std::span<const std::uint8_t> codes,
                                                   const Target& target,
                                                   const Values& weights) const;

  // What the covariates say of a crossed function.
  struct Prediction {
    Values coefficients;   // Of the target's terms. Empty if they predict it no better than chance.
    double explained = 0;  // As a share of its variance.
  };

  std::vector<std::size_t> levels;  // Those that occur, the commonest first.
  std::size_t n_crossed = 0;
  double unit = 0;  // The change of the trend for one unit of the column, or 0 if it has no trend.
  std::vector<Prediction> predictions;
  Inflation product_inflation, omnibus_inflation;

 private:
  void tabulate(std::span<const std::uint8_t> codes);
  void predict(std::span<const std::uint8_t> codes, const Target& target);

  Description own_;
  std::vector<Values> table_;
};

}  // namespace condep::epistasis
