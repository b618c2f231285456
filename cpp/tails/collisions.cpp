#include "tails/collisions.hpp"

#include <algorithm>

#include "numerics/special.hpp"

namespace condep {
namespace {

constexpr double kMaxExpectedPairs = 0.25;
constexpr std::size_t kMaxClusteredRows = 64;

// For m = 0..most, the log probability that m given rows agree on every variable.
std::vector<double> log_agreement(const Stratum& stratum, std::size_t most) {
  const auto size = static_cast<double>(stratum.size());
  std::vector<double> logs(most + 1), sums(most + 1);
  for (std::size_t j = 0; j < stratum.n_variables(); ++j) {
    std::fill(sums.begin(), sums.end(), 0.0);
    for (const Count count : stratum.margin(j)) {
      double probability = 1;
      for (std::size_t m = 1; m <= most && probability > 0; ++m) {
        const auto used = static_cast<double>(m - 1);
        sums[m] += probability *= (static_cast<double>(count) - used) / (size - used);
      }
    }
    for (std::size_t m = 1; m <= most; ++m) logs[m] += std::log(sums[m]);
  }
  return logs;
}

// Clusters use up the common levels, and so hinder each other. This is the loss of log
// probability for each pair of rows in different clusters, times the stratum's size.
double crowding(const Stratum& stratum) {
  double total = 0;
  for (std::size_t j = 0; j < stratum.n_variables(); ++j) {
    double squares = 0, cubes = 0;
    for (const Count count : stratum.margin(j)) {
      const double p = static_cast<double>(count) / static_cast<double>(stratum.size());
      squares += p * p, cubes += p * p * p;
    }
    total += cubes / (squares * squares) - 1;
  }
  return total;
}

struct Clusters {
  std::vector<double> log_agreement;
  double size, crowding;
  Distribution atoms{};

  // Lists every set of clusters of at most `largest` rows that extends the present one.
  void extend(std::size_t largest, std::size_t n_largest, std::size_t n_rows, Atom atom) {
    atoms.push_back(atom);
    for (std::size_t m = 2; m <= largest && n_rows + m < log_agreement.size(); ++m) {
      const auto rows = static_cast<double>(m), before = static_cast<double>(n_rows);
      const std::size_t copies = m == largest ? n_largest + 1 : 1;
      const double ways = log_factorial(size - before) - log_factorial(size - before - rows) -
                          log_factorial(rows) - std::log(static_cast<double>(copies));
      const double log_probability =
          atom.log_probability + ways + log_agreement[m] - crowding * rows * before / size;
      if (log_probability > kLogRarestCollision)
        extend(m, copies, n_rows + m, {atom.value + 2 * x_log_x(rows), log_probability});
    }
  }
};

}  // namespace

TabulatedPointer collision_distribution(const Stratum& stratum) {
  const auto size = static_cast<double>(stratum.size());
  const double pairs = size * (size - 1) / 2 * std::exp(log_agreement(stratum, 2)[2]);
  if (pairs > std::min(kMaxExpectedPairs, size / 200)) return nullptr;
  const std::size_t most = std::min(kMaxClusteredRows, static_cast<std::size_t>(stratum.size()));
  Clusters clusters{log_agreement(stratum, most), size, crowding(stratum)};
  clusters.extend(most, 0, 0, {-2 * stratum.baseline(), 0});
  merge_atoms(clusters.atoms);
  double total = -kInfinity;
  for (const Atom& atom : clusters.atoms) total = log_add(total, atom.log_probability);
  for (Atom& atom : clusters.atoms) atom.log_probability -= total;
  return std::make_shared<Tabulated>(std::move(clusters.atoms));
}

}  // namespace condep
