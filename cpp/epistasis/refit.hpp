// The test of one pair: two tests in a model with the covariates and both main effects.
#pragma once
#include <limits>
#include <optional>

#include "epistasis/factor.hpp"
#include "epistasis/spread.hpp"
#include "epistasis/tails.hpp"

namespace condep::epistasis {

struct Component {
  double statistic = 0, df = 0;  // A χ², once it is corrected for the shape of the noise.
  double log_p = 0;
};

struct Outcome {
  Count n = 0;
  Component product, omnibus;  // A test that cannot be made has 0 df.
  double log_p = 0;

  [[nodiscard]] const Component& stronger() const {
    return product.df > 0 && product.log_p <= omnibus.log_p ? product : omnibus;
  }
};

// The coefficient of the product of two trends.
struct Effect {
  double estimate = std::numeric_limits<double>::quiet_NaN(), error = estimate;
};

// For one thread. Reuse it to spare its memory.
class Refit {
 public:
  explicit Refit(const Target& target) : target_(target) {}

  [[nodiscard]] Outcome test(const Factor& first, const Factor& second);
  // Of the pair that was tested last. Call it at most once.
  [[nodiscard]] Effect effect();
  // Those of the model without interaction, and NaN where the pair is missing.
  [[nodiscard]] Values residuals(const Factor& first, const Factor& second);

 private:
  using Pointers = std::vector<const double*>;

  [[nodiscard]] std::span<Values> take(std::size_t count, std::size_t length);
  [[nodiscard]] Pointers functions(const Factor& factor, std::span<const std::uint8_t> codes,
                                   std::size_t count);
  void cross(Terms left, Terms right, std::size_t length, Pointers& terms);
  void add_products_with_predictions(const std::array<const Factor*, 2>& factors);
  void fit_null(const Factor& first, const Factor& second);
  void list_terms(const Factor& first, const Factor& second);
  [[nodiscard]] Component component(std::size_t n_terms, double dispersion, bool may_fit);
  [[nodiscard]] double measured_chi2(std::size_t n_terms, double score, double df,
                                     double dispersion);
  [[nodiscard]] double likelihood_ratio(std::size_t n_terms, double score, double df);
  void fit_alternative(std::size_t n_terms);
  void set_contrast(std::size_t n_terms);
  void fit_spread(std::size_t n_terms);

  const Target& target_;
  std::array<std::vector<std::uint8_t>, 2> codes_;
  std::array<Classes, 2> classes_;
  std::vector<Values> columns_;
  // The null model's terms, then the product of the trends, then the other products.
  Design design_;
  std::vector<std::uint16_t> cells_;
  std::vector<std::uint32_t> unused_;
  std::size_t n_taken_ = 0, n_null_ = 0;
  double n_ = 0, unit_ = 0, inflation_ = 1;
  bool has_product_ = false;
  Values used_, residuals_, contrast_, scratch_;
  Predictor predictor_, fitted_;  // Without the interaction, and with it.
  LeastSquares solved_, refitted_;
  Spread spread_;
  std::optional<Residuals> noise_;
  std::optional<Effect> log_odds_;
};

}  // namespace condep::epistasis
