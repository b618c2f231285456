#pragma once
#include "epistasis/terms.hpp"

namespace condep::epistasis {

// The classes of one column's rows. The code `size` means missing.
struct Classes {
  std::span<const std::uint8_t> codes;
  std::size_t size;
};

// The standard deviation of a measurement in each row: a factor for each column's class. As in
// Levene's test they come from absolute residuals, which a few outliers do not sway.
class Spread {
 public:
  // The residuals are 0 where `used` is. Both must outlive the fit.
  void fit(const Values& residuals, const Values& used, double df, Classes first, Classes second);

  // What is known of the distribution of Σ contrast × residual.
  struct Shape {
    double variance;  // It is at least what the pooled variance gives.
    // Larger, if the rows of the contrast vary too much about a fit that has it.
    double checked_variance;
    double squares;  // Σ (contrast × residual)².
    double skewness;
  };
  // `fitted` is the coefficient of the contrast in the residuals.
  [[nodiscard]] Shape shape(const Values& contrast, double fitted) const;

  double pooled = 0;  // The variance of all rows.
  double kurtosis = 3;
  Values deviations;  // 0 in the rows that are not used.

 private:
  const Values *residuals_ = nullptr, *used_ = nullptr;
  double skewness_ = 0;
};

}  // namespace condep::epistasis
