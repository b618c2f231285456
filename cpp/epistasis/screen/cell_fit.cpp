#include "epistasis/screen/cell_fit.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include "epistasis/constants.hpp"
#include "numerics/ldl.hpp"

namespace condep::epistasis {
namespace {

constexpr double kLogitStep = 0.5, kFarthestLogit = 30, kLongestStep = 3;
constexpr double kEnough = 0.03;  // Newton's step, as a χ².
// The refit lowers a ratio by Skovgaard's correction. This share of it is safe to count on.
constexpr double kSureCorrection = 0.7;
constexpr std::size_t kCells = kLevels * kLevels;

using ByCell = std::array<double, kCells>;

// The rows of each cell, in groups.
struct Cells {
  std::array<std::vector<std::array<double, 2>>, kCells> sizes_and_odds;
  ByCell cases{};
};

struct Fit {
  ByCell shifts{}, scores{};
  ByCell along{};          // Each term's score statistic, given the earlier ones.
  ByCell log_pivots{};     // The logs of the precisions, and 0 for terms that are left out.
  double deviance = 0;     // Up to a constant.
  bool has_ended = false;  // Whether it converged.
};

// Only the first `n_moved` terms move.
Fit fit(const Cells& cells, std::span<const ByCell> terms, std::size_t n_moved, ByCell start) {
  thread_local Ldl information;
  Fit found{start};
  for (int n_steps = 0; n_steps < kMostNewtonSteps; ++n_steps) {
    ByCell weights{}, factors{}, step{};
    for (std::size_t c = 0; c < kCells; ++c) {
      double expected = 0, weight = 0;
      const double factor = factors[c] = std::exp(found.shifts[c]);
      for (const auto [size, odds] : cells.sizes_and_odds[c]) {
        const double control = 1 / (1 + odds * factor), cases = size * odds * factor * control;
        expected += cases, weight += cases * control;
      }
      found.scores[c] = cells.cases[c] - expected, weights[c] = weight;
    }
    information.reset(terms.size());
    for (std::size_t j = 0; j < terms.size(); ++j) {
      for (std::size_t c = 0; c < kCells; ++c) {
        step[j] += terms[j][c] * found.scores[c];
        for (std::size_t i = 0; i <= j; ++i)
          information.at(i, j) += weights[c] * terms[j][c] * terms[i][c];
      }
    }
    information.factorise();
    information.reduce(step);
    double decrement = 0;
    for (std::size_t j = 0; j < terms.size(); ++j) {
      found.along[j] = step[j] * step[j] * information.at(j, j);
      step[j] *= j < n_moved ? information.at(j, j) : 0;
      decrement += j < n_moved ? found.along[j] : 0;
    }
    if (decrement < kEnough) {
      found.deviance = -decrement, found.has_ended = true;
      for (std::size_t c = 0; c < kCells; ++c) {
        found.deviance -= 2 * cells.cases[c] * found.shifts[c];
        for (const auto [size, odds] : cells.sizes_and_odds[c])
          found.deviance += 2 * size * std::log(1 + odds * factors[c]);
      }
      for (std::size_t j = 0; j < terms.size(); ++j)
        found.log_pivots[j] = information.at(j, j) > 0 ? std::log(information.at(j, j)) : 0;
      break;
    }
    information.back_substitute(step);
    ByCell moves{};
    double longest = kLongestStep;
    for (std::size_t c = 0; c < kCells; ++c) {
      for (std::size_t j = 0; j < n_moved; ++j) moves[c] += step[j] * terms[j][c];
      if (weights[c] > 0) longest = std::max(longest, std::abs(moves[c]));
    }
    for (std::size_t c = 0; c < kCells; ++c)
      if (weights[c] > 0) found.shifts[c] += moves[c] * kLongestStep / longest;
  }
  return found;
}

// As Refit::likelihood_ratio.
double ratio(const Cells& cells, std::span<const ByCell> terms, std::size_t n_null,
             const Fit& null) {
  const Fit fitted = fit(cells, terms, terms.size(), null.shifts);
  if (!null.has_ended || !fitted.has_ended) return 1e30;
  const double found = null.deviance - fitted.deviance + kEnough;
  double score = 0, df = 0, moved = 0, log_ratio = 0;
  for (std::size_t j = 0; j < terms.size(); ++j) {
    if (j >= n_null) score += null.along[j], df += null.log_pivots[j] != 0;
    log_ratio += fitted.log_pivots[j] - null.log_pivots[j];
  }
  for (std::size_t c = 0; c < kCells; ++c)
    moved += (fitted.shifts[c] - null.shifts[c]) * null.scores[c];
  // Outside the tail the refit keeps its score.
  if (!(found > 1 && moved > 0 && score > df + 2 * std::sqrt(df) + 1))
    return std::max(found, score);
  const double correction = df * std::log(score / found) + 2 * std::log(found / moved) + log_ratio;
  return found -
         kSureCorrection * std::clamp(correction, 0.0, std::log(std::numbers::pi * found / 2));
}

}  // namespace

CellFit::CellFit(const Target& target) {
  std::map<double, RowValues> members;
  for (std::size_t i = 0; target.is_binary && i < target.n_rows(); ++i) {
    const double logit = std::clamp(target.fit.values[i], -kFarthestLogit, kFarthestLogit);
    const double centre = kLogitStep * std::round(logit / kLogitStep);
    members[centre].add(target.rows[i], {1, target.values[i], logit - centre, 0});
  }
  for (auto& [centre, rows] : members) bands_.push_back({std::exp(centre), std::move(rows)});
}

std::array<double, 2> CellFit::ratios(const Factor& first, const Factor& second) const {
  const Column &left = first.classes(), &right = second.classes();
  thread_local Cells cells;
  cells.cases = {};
  for (auto& cell : cells.sizes_and_odds) cell.clear();
  for (const Band& band : bands_) {
    const FourByCodes sums = band.rows.sum(first, second);
    for (std::size_t i = 0; i < left.n_levels; ++i) {
      for (std::size_t j = 0; j < right.n_levels; ++j) {
        const auto [size, cases, offsets, _] = sums[i][j].at;
        if (size == 0) continue;
        const double x = offsets / size, factor = 1 + x * (1 + x * (0.5 + x / 6));
        cells.sizes_and_odds[i * kLevels + j].push_back({size, band.odds * factor});
        cells.cases[i * kLevels + j] += cases;
      }
    }
  }

  // Function 0 is the constant. The main effects come first, and then the product of the trends.
  std::vector<ByCell> terms;
  const auto add = [&](std::size_t f, std::size_t g) {
    ByCell& term = terms.emplace_back();
    for (const auto i : first.levels)
      for (const auto j : second.levels)
        term[i * kLevels + j] = (f ? first.at(f - 1, i) : 1) * (g ? second.at(g - 1, j) : 1);
  };
  for (std::size_t f = 0; f <= first.n_crossed; ++f) add(f, 0);
  for (std::size_t g = 1; g <= second.n_crossed; ++g) add(0, g);
  const std::size_t n_null = terms.size();
  for (std::size_t f = 1; f <= first.n_crossed; ++f)
    for (std::size_t g = 1; g <= second.n_crossed; ++g) add(f, g);
  if (terms.size() == n_null) return {};
  const Fit null = fit(cells, terms, n_null, {});
  return {ratio(cells, std::span(terms).first(n_null + 1), n_null, null),
          ratio(cells, terms, n_null, null)};
}

}  // namespace condep::epistasis
