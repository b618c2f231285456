#include "epistasis/refit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "epistasis/constants.hpp"
#include "numerics/special.hpp"
#include "runtime/lanes.hpp"
#include "scores/rows.hpp"

namespace condep::epistasis {
namespace {

// A residual variance under this share of the target's is rounding.
constexpr double kExactFit = 1e-12;

// That of two genotypes.
constexpr double kMostDfOfRatio = 4;

// A score that stays near its mean is close enough to normal.
bool is_in_tail(double chi2, double df) { return chi2 > df + 2 * std::sqrt(df); }

// Returns the factor that the statistic was divided by.
double deflate(Component& own, Inflation first, Inflation second) {
  const double factor = first.beside(own.statistic) * second.beside(own.statistic);
  if (factor > 1) own.log_p = chi2_log_tail(own.statistic /= factor, own.df);
  return factor;
}

}  // namespace

std::span<Values> Refit::take(std::size_t count, std::size_t length) {
  const auto taken = std::span(columns_).subspan(std::exchange(n_taken_, n_taken_ + count), count);
  for (Values& column : taken) {
    column.resize(length);
    // A longer use may have left values in the padding.
    std::fill(column.begin() + static_cast<std::ptrdiff_t>(std::min(length, target_.n_rows())),
              column.end(), 0);
  }
  return taken;
}

Refit::Pointers Refit::functions(const Factor& factor, std::span<const std::uint8_t> codes,
                                 std::size_t count) {
  const auto taken = take(count, round_up(codes.size(), kRowStep));
  factor.write(codes, taken);
  Pointers pointers;
  for (const Values& function : taken) pointers.push_back(function.data());
  return pointers;
}

void Refit::cross(Terms left, Terms right, std::size_t length, Pointers& terms) {
  for (const double* a : left) {
    for (const double* b : right) {
      Values& product = take(1, length)[0];
      multiply(a, b, product);
      terms.push_back(product.data());
    }
  }
}

// If one column interacts with covariates that predict the other, the two seem to interact. Only
// the direction of that prediction can mislead, so it stands for all the covariates.
void Refit::add_products_with_predictions(const std::array<const Factor*, 2>& factors) {
  const std::size_t length = target_.n_padded();
  std::array<Pointers, 2> predicted;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const Factor::Prediction& prediction : factors[side]->predictions) {
      if (prediction.coefficients.empty()) continue;
      Values& values = take(1, length)[0];
      std::ranges::fill(values, 0);
      add_terms(target_.terms, prediction.coefficients, values);
      predicted[side].push_back(values.data());
    }
  }
  for (std::size_t side = 0; side < 2; ++side) {
    if (predicted[1 - side].empty()) continue;
    const Factor& factor = *factors[side];
    cross(functions(factor, codes_[side], factor.n_crossed), predicted[1 - side], length,
          design_.by_row);
  }
  cross(predicted[0], predicted[1], length, design_.by_row);
}

void Refit::list_terms(const Factor& first, const Factor& second) {
  const std::array factors{&first, &second};
  const std::size_t most =
      3 * (first.n_functions() + second.n_functions()) + 4 * first.n_crossed * second.n_crossed;
  columns_.resize(std::max(columns_.size(), most)), n_taken_ = 0;
  design_ = {};
  design_.basis = &target_.basis;
  design_.by_row.assign(target_.terms.begin(), target_.terms.end());
  add_products_with_predictions(factors);

  const std::size_t width = classes_[1].size + 1, n_cells = (classes_[0].size + 1) * width;
  const bool is_table = !first.is_measured() && !second.is_measured() && !target_.groups.size &&
                        n_cells < target_.n_rows();
  std::array<std::vector<std::uint8_t>, 2> of_cells;
  if (is_table) {
    cells_.resize(target_.n_rows());
    vectorised([a = codes_[0].data(), b = codes_[1].data(), cells = cells_.data(),
                n = cells_.size(), width]() CONDEP_KERNEL {
      for (std::size_t i = 0; i < n; ++i)
        cells[i] = static_cast<std::uint16_t>(a[i] * static_cast<std::uint16_t>(width) + b[i]);
    });
    design_.cells = cells_, design_.n_cells = n_cells;
    for (std::size_t c = 0; c < n_cells; ++c) {
      of_cells[0].push_back(static_cast<std::uint8_t>(c / width));
      of_cells[1].push_back(static_cast<std::uint8_t>(c % width));
    }
  }
  const auto& codes = is_table ? of_cells : codes_;
  Pointers& terms = is_table ? design_.by_cell : design_.by_row;
  std::array<Pointers, 2> mains;
  for (std::size_t side = 0; side < 2; ++side) {
    mains[side] = functions(*factors[side], codes[side], factors[side]->n_functions());
    terms.insert(terms.end(), mains[side].begin(), mains[side].end());
  }
  n_null_ = design_.size();
  cross(Terms(mains[0]).first(first.n_crossed), Terms(mains[1]).first(second.n_crossed),
        round_up(codes[0].size(), kRowStep), terms);
}

void Refit::fit_null(const Factor& first, const Factor& second) {
  first.classify(target_, codes_[0]), second.classify(target_, codes_[1]);
  classes_ = {{{codes_[0], first.classes().n_levels}, {codes_[1], second.classes().n_levels}}};
  used_.resize(target_.n_padded());
  vectorised([&]() CONDEP_KERNEL {
    const auto [a, b] = classes_;
    double* used = used_.data();
    Count n = 0;
    for (std::size_t i = 0; i < a.codes.size(); ++i) {
      const int is_used = (a.codes[i] != static_cast<std::uint8_t>(a.size)) &
                          (b.codes[i] != static_cast<std::uint8_t>(b.size));
      used[i] = is_used, n += is_used;
    }
    n_ = static_cast<double>(n);
  });
  list_terms(first, second);
  design_.is_apart = design_.n_cells && design_.by_row.size() == target_.terms.size();
  target_.restrict_to(used_, predictor_);
  if (!target_.is_binary) {
    unused_.resize(target_.n_rows() - static_cast<std::size_t>(n_) + 1);
    for (std::uint32_t i = 0, count = 0; count + 1 < unused_.size(); ++i)
      unused_[count] = i, count += used_[i] == 0;
    unused_.pop_back();
    design_.unused = unused_;
  } else if (design_.n_cells) {
    design_.precedent = &target_.precedent;
    // The main effects are all that has to move far, and a step in them alone is cheap.
    Design mains = design_;
    mains.keep_first(n_null_), mains.by_row.resize(1), mains.basis = nullptr,
                                                       mains.is_apart = false;
    solved_.fit(mains, predictor_.weights, predictor_.response, target_.groups);
    target_.step(solved_, mains.size(), used_, predictor_);
  }
  target_.converge(design_, n_null_, used_, predictor_, solved_);
}

Values Refit::residuals(const Factor& first, const Factor& second) {
  fit_null(first, second);
  target_.step(solved_, n_null_, used_, predictor_);
  Values found(target_.n_rows(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < found.size(); ++i)
    if (used_[i] > 0) found[i] = predictor_.weights[i] * predictor_.response[i];
  return found;
}

Outcome Refit::test(const Factor& first, const Factor& second) {
  fit_null(first, second);
  unit_ = first.unit * second.unit, has_product_ = false;
  Outcome outcome;
  outcome.n = static_cast<Count>(n_);
  const std::size_t n_all = design_.size(), rank = solved_.rank(n_all);
  if (rank == solved_.rank(n_null_) || n_ <= static_cast<double>(rank)) return outcome;
  if (!target_.is_binary) {
    fit_spread(n_null_);
    if (!(spread_.pooled > kExactFit)) return outcome;
  }
  noise_.reset(), log_odds_.reset();

  has_product_ = unit_ > 0 && solved_.remainder(n_null_) > 0;
  const bool has_omnibus = rank > solved_.rank(n_null_ + has_product_);
  if (has_product_) outcome.product = component(n_null_ + 1, target_.dispersions.product, false);
  if (has_omnibus) outcome.omnibus = component(n_all, target_.dispersions.omnibus, false);
  // A logistic fit is costly, so a score that is far weaker than the other test stands for its own.
  const bool is_product_first = &outcome.stronger() == &outcome.product;
  for (const bool is_product : {is_product_first, !is_product_first}) {
    Component& own = is_product ? outcome.product : outcome.omnibus;
    if (!target_.is_binary || own.df == 0 || own.log_p > outcome.stronger().log_p + kFarWeaker)
      continue;
    own = is_product ? component(n_null_ + 1, target_.dispersions.product, true)
                     : component(n_all, target_.dispersions.omnibus, true);
  }
  inflation_ = deflate(outcome.product, first.product_inflation, second.product_inflation);
  deflate(outcome.omnibus, first.omnibus_inflation, second.omnibus_inflation);
  outcome.log_p = outcome.stronger().log_p;
  if (has_product_) outcome.log_p = nested_log_pvalue(outcome.log_p, outcome.omnibus.df);
  return outcome;
}

void Refit::fit_spread(std::size_t n_terms) {
  residuals_ = predictor_.response;
  solved_.add_fit(n_terms, -1, residuals_);
  multiply(residuals_.data(), used_.data(), residuals_);
  const double df = n_ - static_cast<double>(solved_.rank(n_terms));
  spread_.fit(residuals_, used_, df, classes_[0], classes_[1]);
}

// The contrast is what the terms after the null model add to the fit.
void Refit::set_contrast(std::size_t n_terms) {
  Values amounts(n_terms);
  std::copy(&solved_.along()[n_null_], solved_.along().data() + n_terms, &amounts[n_null_]);
  contrast_.assign(used_.size(), 0);
  solved_.add_along(amounts, contrast_);
}

Component Refit::component(std::size_t n_terms, double dispersion, bool may_fit) {
  const auto n_fitted = static_cast<double>(solved_.rank(n_null_));
  const double df = static_cast<double>(solved_.rank(n_terms)) - n_fitted;
  const double score = solved_.explained(n_terms) - solved_.explained(n_null_);
  double chi2 = 0;
  if (target_.is_binary) {
    chi2 = may_fit && is_in_tail(score, df) ? likelihood_ratio(n_terms, score, df) : score;
    // Many contrasts reach into rare levels. Cells with a few rows inflate the ratio there, and
    // single rows the score, so the less of the two counts.
    if (df > kMostDfOfRatio) chi2 = std::min(chi2, score);
    chi2 *= (1 - n_fitted / n_) / dispersion;
  } else if (score > 0) {
    chi2 = measured_chi2(n_terms, score, df, dispersion);
  }
  return {chi2, df, chi2_log_tail(chi2, df)};
}

// With several df this tests the best contrast. Chernoff's bound along it is at most the rate of
// large deviations in all directions at once, which is what χ² describes.
double Refit::measured_chi2(std::size_t n_terms, double score, double df, double dispersion) {
  set_contrast(n_terms);
  const Spread::Shape shape = spread_.shape(contrast_, 1);
  const auto deviate = [&](double variance) { return score / std::sqrt(variance * dispersion); };
  double z = deviate(shape.variance);
  if (is_in_tail(z * z, df)) {
    scratch_.resize(used_.size());
    if (!noise_) {
      std::ranges::transform(
          residuals_, spread_.deviations, scratch_.begin(),
          [](double residual, double sd) { return residual / (sd > 0 ? sd : 1); });
      noise_.emplace(scratch_, used_, 1);
    }
    multiply(contrast_.data(), spread_.deviations.data(), scratch_);
    const double saddlepoint =
        noise_->deviate({scratch_, used_, std::sqrt(shape.variance / n_), 2}, z);
    // The saddlepoint fears every outlier of the sample. Dividing the score by its own rows'
    // squares fears only those that made it, and errs on the safe side unless the score runs
    // against its skewness. That multiplies the tail by exp(−z³ × skewness / 3).
    const double own = deviate(shape.squares);
    const double self_normalised =
        own * std::sqrt(std::max(1 + 2 * own * std::min(shape.skewness, 0.0) / 3, 0.0));
    z = std::min(z, std::max(saddlepoint, self_normalised));
  }
  z = std::min(z, deviate(shape.checked_variance));
  // The residuals' squares include the score's own. This is the first term of what that costs, and
  // under normal noise that of the F test.
  return z * z * (1 + (std::min(spread_.kurtosis, 3.0) - 1) * z * z * dispersion / (4 * n_));
}

// Fits the first terms, from the null model on. Steps with its factorisation are cheap, and usually
// enough. The last step is left untaken.
void Refit::fit_alternative(std::size_t n_terms) {
  fitted_ = predictor_, refitted_ = solved_;
  Design design = design_;
  design.keep_first(n_terms);
  double estimate = 0;
  const auto coefficient = [&] {
    return refitted_.coefficients(refitted_.along().first(n_terms))[n_null_];
  };
  for (int n_steps = 1; n_steps <= kMostNewtonSteps; ++n_steps) {
    estimate += coefficient() * target_.step(refitted_, n_terms, used_, fitted_);
    if (n_steps == 1) {
      refitted_.project(fitted_.weights, fitted_.response);
      if (refitted_.explained(n_terms) < 1) continue;
    }
    refitted_.fit(design, fitted_.weights, fitted_.response, target_.groups);
    if (refitted_.explained(n_terms) < kDecrement) break;
  }
  if (n_terms == n_null_ + 1)
    log_odds_ = {estimate + coefficient(), 1 / refitted_.remainder(n_null_)};
}

// With Skovgaard's correction, where it lowers the ratio. That has no limit as a cell runs
// out of cases, so it stops where 1 df would reach Chernoff's bound.
double Refit::likelihood_ratio(std::size_t n_terms, double score, double df) {
  fit_alternative(n_terms);
  const double ratio = (predictor_.deviance - solved_.explained(n_null_)) -
                       (fitted_.deviance - refitted_.explained(n_terms));
  if (!(ratio > 1)) return std::max(ratio, 0.0);
  double moved = -solved_.explained(n_null_), log_root = 0;
  vectorised([&]() CONDEP_KERNEL {
    const double *to = fitted_.values.data(), *from = predictor_.values.data();
    const double *w = predictor_.weights.data(), *z = predictor_.response.data();
    moved += scores::sum_rows<double, 1>(target_.n_rows(), [=](std::size_t i) CONDEP_KERNEL {
      return std::array{(to[i] - from[i]) * w[i] * z[i]};
    })[0];
  });
  for (std::size_t j = 0; j < n_terms; ++j)
    if (solved_.remainder(j) > 0)
      log_root += std::log(solved_.remainder(j) / refitted_.remainder(j));
  const double correction =
      df * std::log(score / ratio) + 2 * (std::log(ratio / std::abs(moved)) + log_root);
  return ratio - std::clamp(correction, 0.0, std::log(std::numbers::pi * ratio / 2));
}

Effect Refit::effect() {
  if (!has_product_) return {};
  const std::size_t n_terms = n_null_ + 1;
  Effect found;
  if (target_.is_binary) {
    if (!log_odds_) fit_alternative(n_terms);
    found = *log_odds_;
  } else {
    fit_spread(n_terms);
    Values amounts(n_terms);
    amounts.back() = 1;
    contrast_.assign(used_.size(), 0);
    solved_.add_along(amounts, contrast_);
    const double variance = spread_.pooled > 0 ? spread_.shape(contrast_, 0).checked_variance : 0;
    const double norm = solved_.remainder(n_null_);
    found = {solved_.along()[n_null_] / norm, std::sqrt(variance) / norm};
  }
  return {found.estimate * unit_,
          found.error * std::sqrt(target_.dispersions.product * inflation_) * unit_};
}

}  // namespace condep::epistasis
