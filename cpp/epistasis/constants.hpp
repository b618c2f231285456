// The constants that change a p-value. None was fitted: each is a round number with the reason
// beside it. benchmarks/epistasis_study.py measures the level and the power that they give.
#pragma once
#include <cstddef>

namespace condep::epistasis {

// The omnibus test crosses at most this many functions of a column: the lowest powers of ordered
// levels, or the commonest of unordered ones. Every level keeps its own main effect.
inline constexpr std::size_t kMostPowers = 4, kMostContrasts = 8;

// The covariates predict a column if their χ² passes this level.
inline constexpr double kPredictionLevel = 0.001;

// A ratio of spreads is shrunk towards 1 as James and Stein would, and wholly where its χ² is
// under this: two standard errors.
inline constexpr double kChanceChi2 = 4;
// No class of rows counts as having less than this share of the spread of all.
inline constexpr double kLeastSpread = 0.5;
// The absolute residuals count as varying at least as much as normal ones: π/2 − 1.
inline constexpr double kLeastVariation = 0.5708;

// Each residual stands for a normal spread of this share of its size, about the width of its bin.
// Otherwise the largest one would pass for the largest possible.
inline constexpr double kSmoothing = 0.07;

// A score is not followed up if its log p-value is this far above the other test's.
inline constexpr double kFarWeaker = 1.5;

// A term is left out if the earlier ones leave less than this share of its sum of squares.
inline constexpr double kCollinear = 1e-9;
// Where they leave less than this share, sums in single precision are too rough.
inline constexpr double kNearlyCollinear = 1e-3;
// Terms are scaled to about 1, so a sum of squares under this is rounding.
inline constexpr double kNothing = 1e-13;

// A logistic fit ends once Newton's step is this small, as a χ². That step is then allowed for
// without being taken, which leaves an error of higher order.
inline constexpr double kDecrement = 0.01;
// So is a step in the covariates' effects that moves the logits by less than this, in root mean
// square.
inline constexpr double kSlightShift = 0.03;
// Weights are near others if they differ by less than this share, on average.
inline constexpr double kNearWeights = 0.1;
// Where the terms separate cases from controls, each step brings the rest e times closer to 0.
inline constexpr int kMostNewtonSteps = 25;

}  // namespace condep::epistasis
