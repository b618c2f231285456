#include "epistasis/target.hpp"

#include <numeric>

#include "epistasis/constants.hpp"
#include "numerics/blas.hpp"
#include "runtime/lanes.hpp"
#include "scores/rows.hpp"

namespace condep::epistasis {
namespace {

constexpr std::size_t kRun = 512;  // Factors of up to 2 cannot overflow.
constexpr int kMostHalvings = 20;
constexpr double kFarthestLogit = 30;

}  // namespace

Target::Target(bool binary, std::vector<std::uint32_t> kept, Values observed, Values start,
               std::vector<Values> given, Groups grouping, Dispersions ratios)
    : is_binary(binary),
      rows(std::move(kept)),
      has_first_rows(rows.back() + 1 == rows.size() &&
                     std::ranges::adjacent_find(rows) == rows.end()),
      groups(std::move(grouping)),
      dispersions(ratios),
      values(std::move(observed)),
      all_rows(n_rows(), 1) {
  fit.values = std::move(start);
  const std::size_t padded = round_up(n_rows(), kRowStep);
  for (Values* column : {&values, &all_rows, &fit.values}) column->resize(padded);
  for (Values& term : given) term.resize(padded);

  LeastSquares solved;
  const Groups none;
  Design design;
  for (const Values& term : given) design.by_row.push_back(term.data());
  solved.fit(design, all_rows, values, none);
  Values orthonormal;
  for (std::size_t j = 0; j < given.size(); ++j) {
    if (solved.remainder(j) == 0) continue;
    Values unit(j + 1), column(padded);
    unit[j] = 1;
    solved.add_along(unit, column);
    orthonormal.insert(orthonormal.end(), column.begin(), column.end());
  }
  basis = Basis(std::move(orthonormal), padded);
  terms = basis.terms();

  design.by_row.assign(terms.begin(), terms.end());
  update(all_rows, fit);
  converge(design, terms.size(), all_rows, fit, solved);
  step(solved, terms.size(), all_rows, fit);
  precedent = {fit.weights, design.gram(fit.weights)};
  total_weight = std::accumulate(fit.weights.begin(), fit.weights.end(), 0.0);
  for (std::size_t i = 0; is_binary && i < padded; ++i) {
    const double logit = std::clamp(fit.values[i], -kFarthestLogit, kFarthestLogit);
    deviances_.push_back(2 * std::log1p(std::exp(values[i] > 0 ? -logit : logit)));
  }
  rank = solved.rank(terms.size());
  for (std::size_t i = 0; i < padded; ++i) scores.push_back(fit.weights[i] * fit.response[i]);
}

void Target::restrict_to(const Values& used, Predictor& predictor) const {
  predictor.values = fit.values;
  if (!is_binary) return update(used, predictor);
  predictor.response = fit.response, predictor.weights.resize(n_padded());
  multiply(fit.weights.data(), used.data(), predictor.weights);
  predictor.deviance = 0;
  add_cross_product({deviances_.data(), n_padded(), 1}, used.data(), &predictor.deviance);
}

void Target::update(const Values& used, Predictor& predictor) const {
  predictor.weights.resize(n_padded()), predictor.response.resize(n_padded());
  vectorised([&]() CONDEP_KERNEL {
    const double *y = values.data(), *eta = predictor.values.data(), *is_used = used.data();
    double *weights = predictor.weights.data(), *response = predictor.response.data();
    if (!is_binary) {
      for (std::size_t i = 0, n = n_padded(); i < n; ++i)
        weights[i] = is_used[i], response[i] = (y[i] - eta[i]) * is_used[i];
      return;
    }
    // A run's likelihood is a product, which needs only one logarithm.
    double deviance = 0;
    for (std::size_t first = 0; first < n_padded(); first += kRun) {
      double factors[kRun] = {}, sizes[kRun] = {};
      const std::size_t length = std::min(kRun, n_padded() - first);
      CONDEP_SEPARATE_ROWS for (std::size_t k = 0; k < length; ++k) {
        const std::size_t i = first + k;
        const double size = lesser(std::abs(eta[i]), kFarthestLogit), sign = 2 * y[i] - 1;
        // The odds of the less likely outcome.
        const double odds = condep::scores::exp_less_one(-size)[1], sum = 1 + odds;
        const double inverse = 1 / (sum * sum * odds), is_unlikely = sign * eta[i] > 0 ? 0 : 1;
        const double counted = is_used[i];
        weights[i] = counted * odds * odds * inverse;
        response[i] = sign * sum * (1 + is_unlikely * (sum * sum * inverse - 1));
        factors[k] = 1 + counted * odds, sizes[k] = is_unlikely * counted * size;
      }
      for (std::size_t left = length; left > 1; left -= left / 2) {
        const std::size_t half = left / 2, rest = left - half;
        CONDEP_SEPARATE_ROWS for (std::size_t k = 0; k < half; ++k) factors[k] *= factors[rest + k],
            sizes[k] += sizes[rest + k];
      }
      deviance += 2 * (sizes[0] + condep::scores::plain_log(factors[0]));
    }
    predictor.deviance = deviance;
  });
}

double Target::step(const LeastSquares& solved, std::size_t n_terms, const Values& used,
                    Predictor& predictor) const {
  const double before = predictor.deviance;
  solved.add_fit(n_terms, 1, predictor.values);
  update(used, predictor);
  double length = 1;
  for (int k = 0; k < kMostHalvings && predictor.deviance > before + kDecrement; ++k) {
    length /= 2;
    solved.add_fit(n_terms, -length, predictor.values);
    update(used, predictor);
  }
  return length;
}

void Target::converge(const Design& design, std::size_t n_moved, const Values& used,
                      Predictor& predictor, LeastSquares& solved) const {
  for (int n_steps = 0;; ++n_steps) {
    solved.fit(design, predictor.weights, predictor.response, groups);
    if (!is_binary || n_steps == kMostNewtonSteps) return;
    // Dropping a few rows moves the covariates' effects, but so little in any row that the
    // deviance stays a parabola.
    const double spread = design.is_apart ? solved.explained(terms.size()) : 0;
    const double allowed = std::min(spread, kSlightShift * kSlightShift * total_weight);
    if (solved.explained(n_moved) - allowed < kDecrement) return;
    step(solved, n_moved, used, predictor);
  }
}

}  // namespace condep::epistasis
