#include "epistasis/screen/profile.hpp"

#include "scores/rows.hpp"

namespace condep::epistasis {
namespace {

struct Level {
  double weight, score, squares;
};

std::array<Level, kLevels + 1> sum_levels(std::span<const std::uint8_t> codes,
                                          const Predictor& fit) {
  std::array<Level, kLevels + 1> levels[2] = {};  // Two, so that neighbours need not wait.
  for (std::size_t i = 0; i < codes.size(); ++i) {
    Level& level = levels[i % 2][codes[i]];
    const double score = fit.weights[i] * fit.response[i];
    level.weight += fit.weights[i], level.score += score, level.squares += score * score;
  }
  for (std::size_t a = 0; a <= kLevels; ++a) {
    levels[0][a].weight += levels[1][a].weight, levels[0][a].score += levels[1][a].score;
    levels[0][a].squares += levels[1][a].squares;
  }
  return levels[0];
}

void add_leanings(const Factor& factor, std::span<const std::uint8_t> codes, const Target& target,
                  Profile<float>& own) {
  for (auto& leanings : own.leanings) leanings.resize(target.terms.size());
  const auto rough = factor.rough_products(codes, target, target.scores);
  for (std::size_t k = 0; k < factor.n_crossed; ++k) {
    Values sums = rough[k];
    const Values& slopes = factor.predictions[k].coefficients;
    own.slopes[k].assign(slopes.begin(), slopes.end());
    if (!slopes.empty()) {
      Values predicted(target.n_padded());
      add_terms(target.terms, slopes, predicted);
      const double* column = predicted.data();
      const Values whole = products({&column, 1}, target.terms, target.scores);
      for (std::size_t j = 0; j < sums.size(); ++j) sums[j] -= whole[j] / 2;
    }
    std::copy(sums.begin(), sums.end(), own.leanings[k].begin());
  }
}

}  // namespace

Profile<float> profile(const Factor& factor, const Target& target, double chance,
                       bool with_leanings) {
  std::vector<std::uint8_t> codes;
  factor.classify(target, codes);
  const auto levels = sum_levels(codes, target.fit);
  const std::size_t n_levels = factor.classes().n_levels;
  Profile<float> own;
  std::ranges::fill(own.odds, 1.0f);
  double weight = 1e-300, squares = 1e-300, between = 0;
  for (std::size_t a = 0; a < factor.levels.size(); ++a) {
    const Level level = levels[factor.levels[a]];
    for (std::size_t k = 0; k < factor.n_crossed; ++k)
      own.functions[k][a] = static_cast<float>(factor.at(k, factor.levels[a]));
    if (level.weight == 0) continue;
    weight += level.weight, squares += level.squares;
    between += level.score * level.score / level.weight;
    if (!target.is_binary) continue;
    // As if all its rows had the typical chance, with a tenth of a case and of a control more.
    const double cases =
        std::max(level.weight / (1 - chance) + level.score, 0.0) + 0.1 / (1 - chance);
    const double controls = std::max(level.weight / chance - level.score, 0.0) + 0.1 / chance;
    own.odds[a] = static_cast<float>(cases / controls * (1 - chance) / chance);
  }
  const Level missing = levels[n_levels];
  const double seen = weight / (weight + missing.weight);
  own.missing = static_cast<float>(1 - seen);
  own.variance = static_cast<float>(squares / (squares + missing.squares) / seen);

  const double explained = factor.n_crossed ? factor.predictions[0].explained : 0;
  for (const auto& prediction : factor.predictions) own.n_predicted += prediction.explained > 0;
  const double main = between / (target.is_binary ? weight : std::max(squares - between, 1e-300));
  const double load = static_cast<double>(target.rank) / (seen * static_cast<double>(codes.size()));
  own.explained = static_cast<float>(std::min(explained, 0.99));
  // The refit adjusts the covariates' effects to the complete rows and to the main effects.
  own.doubt = static_cast<float>(std::min(load * (1 - seen + main + 2 * load) +
                                              explained * (main + explained + 0.03) +
                                              (target.is_binary ? main * main : 0),
                                          1e4));
  own.linked_doubt = static_cast<float>(std::min(explained + (target.is_binary ? main : 0), 1e4));
  if (!with_leanings) return own;
  add_leanings(factor, codes, target, own);
  // The refit may also remove the column's products with the covariates from the noise.
  double products = -2.0 * kCrossed * static_cast<double>(target.terms.size()) * squares / weight;
  for (const auto& leanings : own.leanings)
    for (std::size_t j = 1; j < leanings.size(); ++j) products += leanings[j] * leanings[j];
  own.variance *= static_cast<float>(std::clamp(1 - products / squares, 0.0, 1.0));
  return own;
}

void copy_to_lane(const Profile<float>& own, std::size_t lane, Profile<LaneFloats>& block) {
  const auto copy = [lane](const auto& values, auto& lanes) {
    for (std::size_t j = 0; j < std::size(values); ++j) lanes[j][lane] = values[j];
  };
  for (std::size_t k = 0; k < kCrossed; ++k) {
    block.slopes[k].resize(std::max(block.slopes[k].size(), own.slopes[k].size()));
    block.leanings[k].resize(own.leanings[k].size());
    copy(own.functions[k], block.functions[k]);
    copy(own.slopes[k], block.slopes[k]), copy(own.leanings[k], block.leanings[k]);
  }
  copy(own.odds, block.odds);
  block.missing[lane] = own.missing, block.n_predicted[lane] = own.n_predicted;
  block.variance[lane] = own.variance, block.explained[lane] = own.explained;
  block.doubt[lane] = own.doubt, block.linked_doubt[lane] = own.linked_doubt;
}

}  // namespace condep::epistasis
