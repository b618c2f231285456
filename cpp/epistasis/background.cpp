#include "epistasis/background.hpp"

#include <algorithm>
#include <cmath>

#include "epistasis/constants.hpp"

namespace condep::epistasis {

void write_score_terms(const Factor& factor, const Target& target, std::span<float> terms) {
  std::ranges::fill(terms, 0.0f);
  const std::size_t n = target.n_rows();
  std::vector<std::uint8_t> codes;
  factor.classify(target, codes);
  Values used(target.n_padded());
  for (std::size_t i = 0; i < n; ++i) used[i] = codes[i] < factor.classes().n_levels;
  std::vector<Values> functions(factor.n_functions(), Values(target.n_padded()));
  factor.write(codes, functions);
  Design design;
  design.by_row.push_back(target.terms[0]);
  for (const Values& function : functions) design.by_row.push_back(function.data());

  Predictor predictor;
  LeastSquares solved;
  target.restrict_to(used, predictor);
  target.converge(design, design.size(), used, predictor, solved);
  target.step(solved, design.size(), used, predictor);
  double n_used = 0, squares = 0;
  for (std::size_t i = 0; i < n; ++i)
    n_used += used[i], squares += used[i] * predictor.response[i] * predictor.response[i];

  for (std::size_t k = 0; k < std::min(factor.n_crossed, kBackgroundFunctions); ++k) {
    Values amounts(k + 2), products(target.n_padded());
    amounts.back() = 1;
    solved.add_along(amounts, products);
    double sandwich = 0;
    for (std::size_t i = 0; i < n; ++i) {
      products[i] *= predictor.weights[i] * predictor.response[i];
      sandwich += products[i] * products[i];
    }
    // The refit allows for a measurement's spread at each level by itself.
    const double noise = target.is_binary ? 1 : std::max(sandwich, squares / n_used);
    if (!(noise > kNothing)) continue;
    const double dispersion = k ? target.dispersions.omnibus : target.dispersions.product;
    const double scale = 1 / std::sqrt(noise * dispersion);
    for (std::size_t i = 0; i < n; ++i) terms[k * n + i] = static_cast<float>(products[i] * scale);
  }
}

}  // namespace condep::epistasis
