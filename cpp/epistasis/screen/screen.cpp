#include "epistasis/screen/screen.hpp"

#include <cmath>
#include <limits>

#include "runtime/parallel.hpp"

namespace condep::epistasis {
namespace {

// These decide which pairs are refitted, never a p-value. benchmarks/epistasis_study.py checks them
// against a refit of every pair.
constexpr float kStandardErrors = 4, kLeastDoubt = 3e-4f;
// The rows of a cell differ in their chances, which matters most where it has few cases.
constexpr float kLikelihoodMargin = 1.02f, kFewCasesMargin = 0.7f;
constexpr float kDiscountMargin = 1.15f;  // A pair's own residuals may have lighter tails.
// Few pairs pass these z, so the rest can be quick: the discount, and the count of missing values.
constexpr float kDiscountFrom = 3.2f, kExactFrom = 3.7f;
constexpr float kPredictedFrom = 2;  // The same for the margin of a column that is predicted.
constexpr float kMostForPredictions = 0.5f;
constexpr float kLeastScore = 0.5f;

constexpr auto kLaneBits = [] {
  LaneWords bits{};
  for (std::size_t lane = 0; lane < kLanes; ++lane) bits[lane] = 1u << lane;
  return bits;
}();

#define CONDEP_EACH_LEVEL(a) _Pragma("GCC unroll 3") for (std::size_t a = 0; a < kLevels; ++a)

CONDEP_INLINE float greater(float a, float b) { return a > b ? a : b; }

using LaneTable = LaneFloats[kLevels][kLevels];

// Weighted least squares on the two main effects of a table in each lane.
class MainEffects {
 public:
  CONDEP_INLINE explicit MainEffects(const LaneTable& w) : w_(w) {
    CONDEP_EACH_LANE(lane) {
      // With the rows eliminated, the columns form a triangle of conductances. Solving it from
      // these subtracts nothing, which matters where the columns nearly determine each other.
      float c01 = 1e-12f, c02 = 1e-12f, c12 = 1e-12f;
      CONDEP_EACH_LEVEL(a) {
        const float w0 = w[a][0][lane], w1 = w[a][1][lane], w2 = w[a][2][lane];
        const float inverse = inverse_[a][lane] = 1 / (w0 + w1 + w2 + 1e-12f);
        c01 += w0 * inverse * w1, c02 += w0 * inverse * w2, c12 += w1 * inverse * w2;
      }
      const float scale = 1 / (c01 * c02 + c12 * (c01 + c02));
      first_[lane] = (c02 + c12) * scale, second_[lane] = (c01 + c12) * scale;
      both_[lane] = c12 * scale;
    }
  }

  // Leaves the residuals of the cells' means, and finds their weighted sum of squares.
  CONDEP_INLINE void remove(LaneTable& means, LaneFloats& squares) const {
    CONDEP_EACH_LANE(lane) {
      const auto row_mean = [&](std::size_t a, float x0, float x1, float x2) CONDEP_KERNEL {
        return (w_[a][0][lane] * x0 + w_[a][1][lane] * x1 + w_[a][2][lane] * x2) *
               inverse_[a][lane];
      };
      Table x;
      float left[kLevels] = {}, sum = 0;
      CONDEP_EACH_LEVEL(a) {
        const float mean = row_mean(a, means[a][0][lane], means[a][1][lane], means[a][2][lane]);
        CONDEP_EACH_LEVEL(b) left[b] += w_[a][b][lane] * (x[a][b] = means[a][b][lane] - mean);
      }
      const float effects[] = {0, first_[lane] * left[1] + both_[lane] * left[2],
                               both_[lane] * left[1] + second_[lane] * left[2]};
      CONDEP_EACH_LEVEL(a) {
        const float mean = row_mean(a, 0, effects[1], effects[2]);
        CONDEP_EACH_LEVEL(b) {
          const float residual = means[a][b][lane] = x[a][b] - (effects[b] - mean);
          sum += w_[a][b][lane] * residual * residual;
        }
      }
      squares[lane] = sum;
    }
  }

 private:
  const LaneTable& w_;
  LaneFloats inverse_[kLevels], first_, second_, both_;
};

// `product` and `omnibus` are the roots of the two χ². The omnibus one is put on the scale of 1 df,
// and then the price of taking the better is paid. Both steps err upwards.
CONDEP_INLINE float combined(float product, float omnibus, float df, float margin) {
  const float z = greater(product, omnibus - (df - 1) / (2.15f + 0.24f * omnibus)) + margin;
  return greater(z * z - 0.3f * (df - 1) * z * z / (z * z + 2), kLeastScore);
}

}  // namespace

Screen::Screen(const Target& target, std::vector<const Factor*> factors, unsigned workers)
    : target_(target),
      factors_(std::move(factors)),
      layout_(factors_.size()),
      discount_(target),
      cell_fit_(target),
      planes_(target, factors_, workers),
      profiles_(factors_.size()),
      blocks_(layout_.size()),
      partners_(layout_.size()) {
  const auto n = static_cast<double>(target.n_rows());
  double weight = 0, squares = 0;
  for (std::size_t i = 0; i < target.n_rows(); ++i)
    weight += target.fit.weights[i], squares += target.scores[i] * target.scores[i];
  for (std::size_t i = 0; i < target.n_rows(); ++i) {
    const double score = target.scores[i];
    rows_.add(target.rows[i], {target.fit.weights[i], score, score * score, 0});
  }
  total_weight_ = static_cast<float>(weight), variance_ = static_cast<float>(squares / n);
  // Groups take their share of a contrast, and more of it if their members are related.
  const double kept = std::max(1 - static_cast<double>(target.groups.size) / n, 0.05);
  gains_ = {static_cast<float>(1 / (target.dispersions.product * kept)),
            static_cast<float>(1 / (target.dispersions.omnibus * kept))};

  is_inflated_ = std::ranges::any_of(factors_, [](const Factor* factor) {
    return factor->product_inflation.factor > 1 || factor->omnibus_inflation.factor > 1;
  });
  const bool with_leanings = std::ranges::any_of(factors_, [](const Factor* factor) {
    return std::ranges::any_of(factor->predictions, &Factor::Prediction::explained);
  });
  const double cost = n * static_cast<double>(factors_.size() * target.terms.size());
  parallel_for(layout_.size(), useful_workers(workers, cost), [&](std::size_t block, unsigned) {
    for (auto place = layout_.first(block); place < layout_.first(block + 1); ++place) {
      if (!covers(place)) continue;
      checkpoint();
      profiles_[place] = profile(*factors_[place], target, discount_.chance, with_leanings);
      partners_[block][layout_.lane(place)] = factors_[place];
      copy_to_lane(profiles_[place], layout_.lane(place), blocks_[block]);
    }
  });
}

bool Screen::covers(std::size_t place) const { return has_planes(*factors_[place]); }

// Shifts the cells' scores, so that their contrasts are those of the columns less their
// predictions.
void Screen::remove_predictions(std::size_t place, std::size_t block, LaneSums& sums) const {
  const Profile<float>& own = profiles_[place];
  const Profile<LaneFloats>& others = blocks_[block];
  vectorised([&]() CONDEP_KERNEL {
    for (std::size_t i = 0; i < kCrossed; ++i) {
      for (std::size_t j = 0; j < kCrossed; ++j) {
        if (own.slopes[i].empty() && others.slopes[j].empty()) continue;
        LaneFloats shift{};
        const auto add = [&](const auto& scalars, const auto& lanes) CONDEP_KERNEL {
          for (std::size_t k = 0; k < std::min(scalars.size(), lanes.size()); ++k)
            CONDEP_EACH_LANE(lane) shift[lane] += scalars[k] * lanes[k][lane];
        };
        add(own.slopes[i], others.leanings[j]), add(own.leanings[i], others.slopes[j]);
        CONDEP_EACH_LEVEL(a) {
          const float scale = own.functions[i][a] / total_weight_;
          CONDEP_EACH_LEVEL(b) CONDEP_EACH_LANE(lane) {
            sums.score[a][b][lane] -=
                sums.weight[a][b][lane] * scale * others.functions[j][b][lane] * shift[lane];
          }
        }
      }
    }
  });
}

void Screen::bound(std::size_t place, std::size_t block, LaneSums& sums, Source source,
                   const Detail& detail, LaneFloats& scores) const {
  const Profile<float>& own = profiles_[place];
  const Profile<LaneFloats>& others = blocks_[block];
  // The shifts of the cells' means under the two tests, in the units of the discount.
  LaneFloats shifts[2][kLevels][kLevels], roots[2], dfs, margins, noises;
  const bool is_binary = target_.is_binary;
  const auto chance = static_cast<float>(discount_.chance);
  const float loss = source == Source::rows ? 0 : static_cast<float>(planes_.loss);
  const float discount_from =
      source == Source::rows ? 1 : std::max(kDiscountFrom, std::sqrt(needed()));
  if (is_binary) {
    // Main effects move each cell's chance along the logistic curve.
    vectorised([&]() CONDEP_KERNEL {
      CONDEP_EACH_LEVEL(a) CONDEP_EACH_LEVEL(b) CONDEP_EACH_LANE(lane) {
        const float odds = own.odds[a] * others.odds[b][lane];
        const float scale = 1 / (1 + chance * (odds - 1));
        sums.score[a][b][lane] -= sums.weight[a][b][lane] * (odds - 1) * scale;
        sums.weight[a][b][lane] *= odds * scale * scale;
      }
    });
  }
  remove_predictions(place, block, sums);
  // Short loops let the processor overlap their long chains of divisions.
  vectorised([&]() CONDEP_KERNEL {
    const float variance = variance_, is_measured = !is_binary;
    const auto gains = gains_;
    const float is_imputed = source == Source::imputed;
    LaneFloats masses, fitted, linkages, imputed, omnibus, along, slopes;
    CONDEP_EACH_LANE(lane) {
      Table w, inverses;
      float mass = 1e-12f, squares = 0, linkage = 0, df = 1, filled[2][kLevels] = {};
      CONDEP_EACH_LEVEL(a) CONDEP_EACH_LEVEL(b) {
        mass += w[a][b] = sums.weight[a][b][lane];
        inverses[a][b] = (w[a][b] > 0 ? 1.0f : 0.0f) / (w[a][b] + 1e-12f);
        const float mean = shifts[1][a][b][lane] = sums.score[a][b][lane] * inverses[a][b];
        squares += mean * sums.score[a][b][lane];
        shifts[0][a][b][lane] = own.functions[0][a] * others.functions[0][b][lane];
        linkage += w[a][b] * shifts[0][a][b][lane];
        df += w[a][b] > 0 ? 1.0f : 0.0f, filled[0][a] += w[a][b], filled[1][b] += w[a][b];
      }
      CONDEP_EACH_LEVEL(a)
      df -= (filled[0][a] > 0 ? 1.0f : 0.0f) + (filled[1][a] > 0 ? 1.0f : 0.0f);
      // Imputed rows blur a contrast by their share of the cell that takes them.
      float blur[2] = {};
      CONDEP_EACH_LEVEL(a) {
        blur[0] = greater(blur[0], (w[a][1] + w[a][2]) * inverses[a][0]);
        blur[1] = greater(blur[1], (w[1][a] + w[2][a]) * inverses[0][a]);
      }
      imputed[lane] = is_imputed * (others.missing[lane] * blur[0] + own.missing * blur[1]);
      masses[lane] = mass, fitted[lane] = squares, linkages[lane] = linkage / mass;
      dfs[lane] = greater(df, 1);
    }
    const MainEffects main_effects(sums.weight);
    LaneFloats norms;
    main_effects.remove(shifts[1], omnibus), main_effects.remove(shifts[0], norms);
    CONDEP_EACH_LANE(lane) {
      float score = 0;
      CONDEP_EACH_LEVEL(a) CONDEP_EACH_LEVEL(b) {
        score += sums.weight[a][b][lane] * shifts[0][a][b][lane] * shifts[1][a][b][lane];
      }
      slopes[lane] = score / (norms[lane] + 1e-12f), along[lane] = score * slopes[lane];
      const float x = own.variance, y = others.variance[lane];
      const float left =
          variance * lesser(lesser(x, y), x * y) - (fitted[lane] - omnibus[lane]) / masses[lane];
      noises[lane] = is_measured * greater(left, 1e-4f * variance) + (1 - is_measured);
    }
    CONDEP_EACH_LANE(lane) {
      const float noise = noises[lane], product = along[lane], all = omnibus[lane];
      const float scale = 1 / ((1 - own.explained) * (1 - others.explained[lane]) * noise);
      const float growth = is_measured / (2 * masses[lane] * noise);
      roots[0][lane] = std::sqrt(product * scale * gains[0] * (1 + product * growth));
      roots[1][lane] = std::sqrt(all * scale * gains[1] * (1 + all * growth));
      const float linkage = linkages[lane], blur = imputed[lane];
      const float linked = linkage * linkage * (own.linked_doubt + others.linked_doubt[lane]);
      const float doubt = kLeastDoubt + (loss + blur) * greater(is_measured * variance / noise, 1) +
                          own.doubt + others.doubt[lane] + linked;
      // The last two terms are large only where the approximations fail altogether.
      margins[lane] =
          kStandardErrors * std::sqrt(doubt) + 30 * blur * blur + 300 * linked * linkage * linkage;
    }
    CONDEP_EACH_LANE(lane) {
      const float unit = 1 / std::sqrt(noises[lane]);
      CONDEP_EACH_LEVEL(a) CONDEP_EACH_LEVEL(b) {
        shifts[0][a][b][lane] = shifts[0][a][b][lane] * slopes[lane] * unit;
        shifts[1][a][b][lane] *= unit;
      }
    }
  });

  LaneFloats raised[2] = {roots[0], roots[1]};
  if (is_binary) {
    // A likelihood ratio passes the score where a cell runs out of cases or of controls.
    vectorised([&]() CONDEP_KERNEL {
      for (std::size_t test = 0; test < 2; ++test) {
        CONDEP_EACH_LANE(lane) {
          float plain = 1e-30f, more = 0;
          CONDEP_EACH_LEVEL(a) CONDEP_EACH_LEVEL(b) {
            const float shift = shifts[test][a][b][lane],
                        square = sums.weight[a][b][lane] * shift * shift;
            const float used = greater(shift * chance, shift * (chance - 1));
            plain += square;
            more += square *
                    lesser(greater(shift * (2 * chance - 1), 0) + 2 * used * used * used, 3.0f);
          }
          raised[test][lane] *= std::sqrt(1 + more / (3 * plain));
        }
      }
    });
  }

  std::uint32_t due = 0;  // A bit for each lane that needs a closer look.
  vectorised([&]() CONDEP_KERNEL {
    const float plain_from = discount_from, predicted_from = lesser(plain_from, kPredictedFrom);
    std::uint32_t bits = 0;
    CONDEP_EACH_LANE(lane) {
      scores[lane] = combined(raised[0][lane], raised[1][lane], dfs[lane], margins[lane]);
      const float from =
          own.n_predicted + others.n_predicted[lane] > 0 ? predicted_from : plain_from;
      bits |= kLaneBits[lane] & (scores[lane] <= from * from ? 0 : UINT32_MAX);
    }
    due = bits;
  });
  for (; due; due &= due - 1) {
    const auto lane = static_cast<std::size_t>(std::countr_zero(due));
    const auto rows_per_weight = static_cast<float>(target_.n_rows()) / total_weight_;
    const float n_predicted[] = {own.n_predicted, others.n_predicted[lane]};
    const bool is_predicted = n_predicted[0] + n_predicted[1] > 0;
    // The margins for bands and for predictions are wide enough to serve partly for this one.
    const float few_cases =
        is_predicted || source != Source::rows ? kFewCasesMargin / 3 : kFewCasesMargin;
    for (std::size_t test = 0; test < 2; ++test) {
      float plain = 1e-30f, discounted = 1e-30f, squares = 1e-30f;
      float parts[2][kLevels] = {}, weights[2][kLevels] = {};
      CONDEP_EACH_LEVEL(a) CONDEP_EACH_LEVEL(b) {
        const float weight = sums.weight[a][b][lane], shift = shifts[test][a][b][lane];
        const float mean = shifts[1][a][b][lane], part = weight * shift * shift;
        const float inside = detail.within ? (*detail.within)[a][b] / noises[lane] : 0;
        const float margin = is_binary ? kLikelihoodMargin + few_cases / (1 + weight) : 1;
        plain += part, discounted += part * margin * discount_(shift);
        squares += shift * shift * (weight * mean * mean + inside);
        parts[0][a] += part, parts[1][b] += part, weights[0][a] += weight, weights[1][b] += weight;
      }
      float& root = roots[test][lane];
      const float share = discounted / plain;
      root *= std::sqrt(
          is_binary ? share : std::min(kDiscountMargin * std::max(share, plain / squares), 1.0f));
      if (detail.ratios)
        root = std::sqrt(static_cast<float>((*detail.ratios)[test]) * gains_[test] *
                         kLikelihoodMargin);
      // The refit crosses each column with the other's predictions. In a rare level, such a term
      // resembles the contrast by chance.
      float doubt = 0;
      for (std::size_t side = 0; side < 2 && is_predicted; ++side) CONDEP_EACH_LEVEL(a)
      doubt += n_predicted[1 - side] * parts[side][a] /
               (plain * (weights[side][a] * rows_per_weight + 1));
      if (is_predicted) {
        const float wider = std::hypot(margins[lane], kStandardErrors * std::sqrt(doubt));
        root += std::min(wider - margins[lane], kMostForPredictions);
      }

      if (!is_inflated_) continue;
      const auto inflation = test ? &Factor::omnibus_inflation : &Factor::product_inflation;
      const double most = std::pow(root + margins[lane], 2);
      if (const Factor* partner = partners_[block][lane])
        root /= static_cast<float>(std::sqrt((factors_[place]->*inflation).beside(most) *
                                             (partner->*inflation).beside(most)));
    }
    scores[lane] = combined(roots[0][lane], roots[1][lane], dfs[lane], margins[lane]);
    if (std::isnan(scores[lane])) scores[lane] = std::numeric_limits<float>::max();
  }
}

void Screen::score(std::size_t place, std::size_t block, Planes::Cursor& cursor,
                   scan::LaneScores& scores) const {
  LaneSums sums;
  std::ranges::fill(scores.df.at, 1.0f), scores.shift = {};
  for (const Source source : {Source::imputed, Source::planes}) {
    if (source == Source::imputed && !planes_.has_missing(place, block)) continue;
    planes_.sum(place, block, source == Source::planes, cursor, sums);
    bound(place, block, sums, source, {}, scores.score);
    vectorised([&]() CONDEP_KERNEL { scores.summarise(); });
    if (scores.highest_score < std::max(kExactFrom * kExactFrom, needed())) return;
  }
}

float Screen::score_closely(std::size_t place, std::size_t partner, double least) const {
  const FourByCodes cells = rows_.sum(*factors_[place], *factors_[partner]);
  LaneSums sums{};
  Table within{};
  const std::size_t lane = layout_.lane(partner);
  const auto &rows = factors_[place]->levels, &columns = factors_[partner]->levels;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const auto [weight, score, squares, _] = cells[rows[i]][columns[j]].at;
      sums.weight[i][j][lane] = static_cast<float>(weight),
      sums.score[i][j][lane] = static_cast<float>(score);
      if (weight > 0)
        within[i][j] = static_cast<float>(std::max(squares - score * score / weight, 0.0));
    }
  }
  LaneFloats scores;
  const LaneSums unchanged = sums;
  bound(place, layout_.of(partner), sums, Source::rows, {&within}, scores);
  const bool is_predicted = profiles_[place].n_predicted + profiles_[partner].n_predicted > 0;
  if (!target_.is_binary || is_predicted || scores[lane] < least) return scores[lane];
  const auto ratios = cell_fit_.ratios(*factors_[place], *factors_[partner]);
  const float before = scores[lane];
  bound(place, layout_.of(partner), sums = unchanged, Source::rows, {&within, ratios}, scores);
  return std::min(before, scores[lane]);
}

}  // namespace condep::epistasis
