// The constants that change a p-value of interaction, in the order of the rule. Budgets are
// estimated nanoseconds. docs/constants.md says where each comes from.
#pragma once
#include <cstddef>

namespace condep::interaction {

// The fit.
inline constexpr double kFitTolerance = 1e-13,
                        kResampleTolerance = 1e-5;  // In G: of the data, and of a resample.
inline constexpr double kBootstrapTie = 10 * kResampleTolerance,
                        kConditionalTie = 1e-7;  // G this close is a tie.

// Rare levels are merged in a variable with more levels than this.
inline constexpr std::size_t kMostUnmergedLevels = 8;
inline constexpr double kRowsTogether =
    10;  // Two levels that are both kept expect this many in a stratum.
inline constexpr double kRareShare =
    0.5;  // A level with this share of the commonest one's rows is never rare.
inline constexpr double kLeastMeanShare =
    0.25;  // A merged cell's mean is at least this share of its fit.

// Bartlett's χ² suits a stratum at any G if the mean of 1 / fitted² over its df is under this,
inline constexpr double kDenseInverseSquare = 1.0 / (20 * 20);
// and a table if the sum of 1 / fitted², times a hazard of 4 − log p within limits, is under this.
inline constexpr double kMostChi2Error = 0.5, kCentralHazard = 4, kLeastHazard = 10,
                        kMostHazard = 40;
inline constexpr double kDilutingDf =
    4;  // More df dilute that error, since G then spreads more widely.

// Tables are listed within the first number of steps before the saddlepoint is tried, and within
// the second after it fails.
inline constexpr double kShortListSteps = 1000, kLongListSteps = 3e4;

// The saddlepoint. A stratum is summed exactly within this many steps.
inline constexpr double kSummingSteps = 2000;
// Past these, Laplace's method would take about a second, or lose its digits.
inline constexpr std::size_t kMostSmoothParameters = 400, kMostSmoothCells = 4000;
inline constexpr double kMostSmoothCount = 1e8;
// With less variance than this at the saddlepoint, G is near the largest value that it can take.
inline constexpr double kLeastTiltedDf = 0.3;
// Its error in log p is taken to be a sum of three terms: the first times the root of Laplace's
// correction, the second times the square of the variance lost over that left, and the third over
// the square of the df that are not sparse.
inline constexpr double kLaplaceError = 0.4, kSaturationError = 0.05, kLatticeError = 0.6;
// Chernoff's bound gives up at most this share of its logarithm to the second term.
inline constexpr double kMostSaturatedShare = 0.25;
inline constexpr double kSparseCount = 3;  // A cell with this fitted count is half sparse.
// With up to this error, it can still tell that a row of a scan is far from passing.
inline constexpr double kMostRoughError = 2;

// Failing that, a pilot estimate can. It has this relative error, and takes a thirtieth of the
// time.
inline constexpr double kPilotError = 0.25, kPilotStandardErrors = 3.5;
inline constexpr double kRoughMargin = 0.3;  // Is added to the error of either estimate.

// Sampling the conditional test. Both limits fall with the root of the number of sparse strata.
inline constexpr double kListingSteps =
    100;  // For each effective draw wanted, before a stratum is walked instead.
inline constexpr double kMostProposals = 3e5,
                        kMostProposalsPerDf = 30;  // For a draw, before it is held fixed.
inline constexpr double kMovesPerDf = 0.3;         // Accepted moves between two draws of a walk.
// A trial run measures their rate by this many moves, within the second; under the third is stuck.
inline constexpr double kTrialMoves = 40, kMostTrialProposals = 1e5, kLeastTrialMoves = 5;
inline constexpr double kLeastStageDraws = 48,
                        kStageProposals = 3e5;  // Set a walk's draws at each tilt.
inline constexpr std::size_t kBurnIn = 8;  // These draws, and one in this many, are dropped first.
// The tilt rises by one over the widest standard deviation, or this. Draws hold for a share beyond.
inline constexpr double kMostTiltStep = 0.25, kTrustedStep = 0.3;
inline constexpr double kSteepest =
    0.6;  // At 1/2 all tables are about as likely. Far past it, a walk sticks.
inline constexpr double kSteepestListed = 20;  // Where no stratum is walked.
inline constexpr int kDensePoints = 256;  // The dense strata's χ² is laid on a grid of this many.
// Where the draws cannot reach G, χ² of G over this exceeds the p-value.
inline constexpr double kCautiousScale = 1.1;
inline constexpr double kLeastSums = 64, kSumDraws = 4e6;  // Set the tilted sums of one replicate.
inline constexpr double kMostReplicates = 64,
                        kBudgetPerDraw = 1e6;  // For each effective draw wanted.

// Near a decision, sampling starts again if it can afford under this share of its error.
inline constexpr double kWorthRefining = 0.9;

// This changes no p-value, but which tests a scan rules out. benchmarks/scan_study.py checks it.
inline constexpr double kMostMeanPerDf = 1.15;  // Of a Poisson deviance.

}  // namespace condep::interaction
