// The constants that change a p-value of G, in the order of the rule. Budgets are estimated
// nanoseconds. Those that only tune speed stay beside their code: they can change which draws a
// seed gives, but not what is estimated. benchmarks/calibration.py and tails.py measure the result.
#pragma once
#include <cstddef>

namespace condep::independence {

// The error of Williams' χ². These were set to cover the errors seen on simulated tables.
inline constexpr double kCentralHazard = 0.6;      // The slope of −log p at the mean, times √df.
inline constexpr double kSecondOrderWeight = 0.5;  // Of the next term of the expansion.
inline constexpr double kLattice1Df = 0.7,
                        kLattice2Df = 0.9;                // Of a step of the lattice of counts,
inline constexpr double kLatticeFewDf = 2.4, kFewDf = 6;  // which is 1 from kFewDf on.

// χ² fitted to the cumulants of listed strata, and its error, set likewise.
inline constexpr std::size_t kLeastCumulantStrata = 16;
inline constexpr double kLeastSkew = 0.01;     // A sum with less is given the normal limit.
inline constexpr double kEdgeworthWeight = 2;  // Of the terms that the fit leaves out.
// The lattice's half step, if the squared shares of alike strata in the variance pass kAlikeShare.
inline constexpr double kAlikeLattice = 4, kUnlikeLattice = 0.25, kAlikeShare = 0.125;

// Exact p-values.
inline constexpr double kQuickExactBudget = 1e5,
                        kQuickExactDf = 4;  // Before any permutation, for such strata.
// A 2×2 stratum, or a tiny one of up to this many rows × cells, is always worth listing: it recurs.
inline constexpr double kFourfoldBudget = 5e3, kTinyBudget = 5e4, kTinyRowsTimesCells = 220;
// Near a decision, listing may cost this share of the permutations, or at least the second.
inline constexpr double kListingShare = 0.25, kLeastListingBudget = 1e6;
// In the tail, it may cost this share of annealing, up to the second. Convolving has the third.
inline constexpr double kTailListingShare = 0.125, kMaxListingBudget = 2e8, kTailExactBudget = 1e6;

// The saddlepoint. It is tried where the envelope's tail is under the first, or the second in a
// scan.
inline constexpr double kTailForSaddlepoint = 2e-3, kTailForSaddlepointInScan = 0.05;
// A stratum is summed exactly within this many steps, or its share of the second.
inline constexpr double kSummingSteps = 4000, kAllSummingSteps = 3e4;
// Past these it would take over a second, or lose its digits.
inline constexpr double kMostSaddlepointCells = 3e5;
inline constexpr long long kMostSaddlepointRows = 1LL << 36;
// It is accurate where Laplace's correction moves K by less than the first, the tilt stays short of
// the pole of χ², and enough df are smooth to keep G off a lattice. benchmarks/awkward_tails.py
// chose these on its seeds below 1,000, and checks them on others.
inline constexpr double kMostCorrection = 1, kMostSaddlepointTilt = 0.965, kLeastSmoothDf = 2;
// A row of a scan that its envelope puts this many times too far off is given at least that many
// times the envelope. Few of its rivals then need a p-value.
inline constexpr double kFarOffFactor = 4;
// Short of that, it is taken to be within this of log p in telling that a row of a scan is far off.
inline constexpr double kRoughSaddlepointError = 5;

// Chernoff's bounds, which docs/mathematics.md derives.
inline constexpr std::size_t kLeastBoundDraws = 64;
inline constexpr double kBoundStandardErrors =
    3;  // A sampled moment is taken to be within this many.
inline constexpr double kUnseen =
    7;  // What n draws did not show has a chance under this / n, 999 times in 1,000.
inline constexpr double kMostBoundTilt = 0.45;  // The generating function of χ² ends at 1/2.

// Permutations.
inline constexpr std::size_t kEnoughExtremes = 50;       // They stop when this many have reached G.
inline constexpr std::size_t kFewestExtremes = 20;       // With fewer, a tail sampler does better.
inline constexpr std::size_t kMaxSequence = 10'000'000;  // They never go past this many,
inline constexpr double kMaxCarryOnBudget = 1e10;  // or past n_resamples for longer than this.
// In a scan, they stop for a row that is far off once they have cost this much.
inline constexpr double kFarOffBudget = 5e4;
// They yield to the tail samplers after this many, if their moments put p below the second.
inline constexpr std::size_t kLeastHopelessDraws = 256;
inline constexpr double kHopelessPValue = 1e-4;

// Collisions suit a stratum that expects few pairs of equal rows, in all and for its rows.
inline constexpr double kMaxExpectedPairs = 1, kRowsPerExpectedPair = 60;
inline constexpr double kMaxSharing =
    0.05;  // Past this chance that two pairs share a cell, they give a bound.
inline constexpr int kMaxClusteredRows = 64;  // Outcomes with more rows in clusters are left out,
inline constexpr double kLogRarestCollision = -100;    // and rarer ones.
inline constexpr double kLogLeastCollisionTail = -90;  // So a tail is not trusted below this.

// Moments.
inline constexpr double kSlowAnnealing = 1e9;  // They are tried where annealing would take longer.
inline constexpr std::size_t kMomentParts = 64, kFirstMomentDraws = 512, kMaxMomentDraws = 32768;
inline constexpr double kMomentStandardErrors = 2.5;  // Count towards their error.
// A bound is close enough if it is within a factor of 30, or a fifth of the way in the logarithm.
inline constexpr double kLogLoosest = 3.4, kLoosestShare = 0.2;

// Annealing.
inline constexpr std::size_t kParticles = 32, kPopulationsPerRound = 4, kMaxPopulations = 32;
inline constexpr double kMovesPerDf = 2;  // In one sweep over a stratum's cells.
inline constexpr double kMaxSweepCost =
    2.5e6;  // A table is not annealed if one particle's sweep costs more.
// The spread of one step's log weights when sweeps mix perfectly. Cheap tables take finer steps.
inline constexpr double kStride = 0.5, kFineStride = 0.25, kCheapSweepCost = 2e4;
inline constexpr double kMostStep = 0.02,
                        kMostStepPerTilt = 0.03;  // No step raises the tilt by more.
inline constexpr double kStuckVariance = 1e-3,
                        kStuckLogStep = 0.05;  // Particles so alike lose this log p a step.
inline constexpr double kSlowestPace = 0.15,
                        kPacePerMixing = 4;  // Slow mixing shortens the steps further.
inline constexpr double kMostSmoothing = 0.15,
                        kLeastMixing = 0.01;  // Limit the running estimate of the mixing.
inline constexpr double kMostWeightSpread =
    1.3;  // Particles over effective particles, past which they are resampled.
inline constexpr double kFinalSweeps = 4;  // Independent sweeps that count the share beyond G.
inline constexpr double kMaxSweeps = 1e5,
                        kPopulationBudget = 3e10;  // A population then stops with a bound.
// Populations are added until this error, or this budget. Past 1e-12, fewer digits will do.
inline constexpr double kAnnealingError = 0.15, kRefinementBudget = 1.5e9, kLogFewerDigits = -28;
// With more error than the first, the second number of standard errors is added to give a bound.
inline constexpr double kMostAnnealingError = 0.35, kAnnealingStandardErrors = 4;

// These change no p-value, but which tests a scan rules out. benchmarks/scan_study.py checks them.
// log 4: a one-sided tail halves χ², and the rest covers the error of an automatic p-value.
inline constexpr double kScreenSlack = 1.39;
// They follow the mean and the generating function of the Poisson deviance from below.
inline constexpr double kEnvelopeMidpoint = 0.6, kEnvelopeHeight = 0.95, kEnvelopeBend = 2.25;
inline constexpr double kLogNever =
    -21;  // Permutations rule out a threshold that gives them a chance under 1e-9.

}  // namespace condep::independence
