#pragma once
#include "epistasis/factor.hpp"
#include "epistasis/screen/planes.hpp"

namespace condep::epistasis {

inline constexpr std::size_t kCrossed = kLevels - 1;

// What the screen knows of one column, or of a block of them. Levels go by their places.
template <class Number>
struct Profile {
  Number functions[kCrossed][kLevels]{};
  Number missing{};        // As a share of the weight.
  Number variance{};       // Of the residuals where it is observed, over that of all.
  Number odds[kLevels]{};  // The odds ratios of a binary target at its levels.
  Number n_predicted{};    // How many of its crossed functions the covariates predict.
  Number explained{};      // The share of its trend that the covariates predict.
  // The variance of the screen's error in z, for any partner and for one that is linked to it.
  Number doubt{}, linked_doubt{};
  // For each crossed function f with prediction h, and each of the target's terms: h's coefficient,
  // and the term's sum with (f − h/2) × score. Summing the product of two centred functions with
  // the score takes each one's coefficients times the other's sums from their plain product's.
  std::vector<Number> slopes[kCrossed], leanings[kCrossed];
};

// `chance` is that of a binary target's typical row. Leanings are needed only if some column of the
// scan is predicted.
[[nodiscard]] Profile<float> profile(const Factor& factor, const Target& target, double chance,
                                     bool with_leanings);

void copy_to_lane(const Profile<float>& own, std::size_t lane, Profile<LaneFloats>& block);

}  // namespace condep::epistasis
