#include "interaction/walk.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/special.hpp"
#include "runtime/parallel.hpp"

namespace condep::interaction {
namespace {

using Offsets = std::vector<std::size_t>;

// Where each level of an axis starts.
Offsets offsets(Shape shape, int axis) {
  Offsets starts(axis == 0 ? shape.rows : axis == 1 ? shape.columns : shape.layers);
  const std::size_t stride = axis == 0 ? shape.at(1, 0) : axis == 1 ? shape.layers : 1;
  for (std::size_t level = 0; level < starts.size(); ++level) starts[level] = level * stride;
  return starts;
}

// The cells of the cycle through the first `length` of a and b, in the slices at c[0] and c[1].
// Those at even places gain what those at odd places lose.
void trace_cycle(const Offsets& a, const Offsets& b, const std::size_t* c, std::size_t length,
                 std::vector<std::size_t>& cells) {
  cells.resize(4 * length);
  for (std::size_t i = 0; i < length; ++i) {
    const std::size_t here = a[i] + b[i], next = a[i] + b[i + 1 < length ? i + 1 : 0];
    cells[4 * i] = here + c[0];
    cells[4 * i + 1] = here + c[1];
    cells[4 * i + 2] = next + c[1];
    cells[4 * i + 3] = next + c[0];
  }
}

// What a move does to G, and to the logarithm of the table's probability.
Atom change(const FittedCube& cube, const double* counts, const double* log_fitted,
            std::span<const std::size_t> cells, double amount) {
  constexpr Count kSmall = 16383;
  static const LogTables small = log_tables(kSmall);
  double half = 0, log_probability = 0;
  // The logarithms of the fit cancel around a cycle. With them, each term is small.
  for (const std::size_t cell : cells) {
    const double before = counts[cell], after = before + amount;
    if (std::max(before, after) <= kSmall) {
      const auto from = static_cast<Count>(before), to = static_cast<Count>(after);
      const double offset = amount * log_fitted[cell];
      half += small.x_log_x[to] - small.x_log_x[from] - offset - amount;
      log_probability -= small.log_factorial[to] - small.log_factorial[from] - offset;
    } else {
      half += deviance(after, cube.fitted[cell]) - deviance(before, cube.fitted[cell]);
      log_probability -= log_factorial_ratio(after, before, cube.fitted[cell]);
    }
    amount = -amount;
  }
  return {2 * half, log_probability};
}

std::vector<double> logarithms(std::vector<double> fitted) {
  for (double& value : fitted) value = value > 0 ? std::log(value) : 0;
  return fitted;
}

}  // namespace

FibreWalk::FibreWalk(const FittedCube& cube, Random& random)
    : cube_(cube),
      counts_(cube.counts),
      log_fitted_(logarithms(cube.fitted)),
      levels_{offsets(cube.shape, 0), offsets(cube.shape, 1), offsets(cube.shape, 2)},
      statistic_(cube.statistic) {
  // A cycle passes through two pairs of each of its rows and columns, in two layers of each.
  const auto drop_fixed = [&](Offsets& levels, const Offsets& across) {
    std::erase_if(levels, [&](std::size_t level) {
      return std::ranges::count_if(across, [&](std::size_t other) {
               const auto pair = std::span(cube.fitted).subspan(level + other, cube.shape.layers);
               return std::ranges::count_if(pair, [](double mean) { return mean > 0; }) >= 2;
             }) < 2;
    });
  };
  drop_fixed(levels_[0], levels_[1]);
  drop_fixed(levels_[1], levels_[0]);

  double tried = 0, moved = 0;
  for (; moved < kTrialMoves && tried < kMostTrialProposals; ++tried) moved += propose(0, random);
  proposals_ =
      moved < kLeastTrialMoves ? kInfinity : std::ceil(kMovesPerDf * (2 + cube.df) * tried / moved);
}

double FibreWalk::next(double tilt, Random& random) {
  checkpoint();
  for (double left = proposals_; left > 0; --left) propose(tilt, random);
  return statistic_;
}

bool FibreWalk::propose(double tilt, Random& random) {
  std::uint64_t bits = random.next();
  const std::size_t axis = cube_.shape.layers == 2 ? 2 : (bits >> 32) % 3;
  Offsets &a = levels_[(axis + 1) % 3], &b = levels_[(axis + 2) % 3], &c = levels_[axis];
  std::size_t length = 2;
  for (; (bits & 7) == 0 && length < std::min(a.size(), b.size()); bits >>= 3) ++length;
  const auto choose = [&](Offsets& levels, std::size_t count) {
    for (std::size_t i = 0; i < count && i + 1 < levels.size(); ++i)
      std::swap(levels[i], levels[i + random.below(static_cast<std::uint32_t>(levels.size() - i))]);
  };
  choose(a, length), choose(b, length), choose(c, 2);
  trace_cycle(a, b, c.data(), length, cells_);

  double room = kInfinity, rarest = kInfinity;
  for (std::size_t i = 1; i < cells_.size(); i += 2) room = std::min(room, counts_[cells_[i]]);
  if (room == 0) return false;
  for (const std::size_t cell : cells_) rarest = std::min(rarest, cube_.fitted[cell]);
  // The size depends on the fit alone, so the reverse move is as likely.
  const double amount = 1 + std::floor(random.uniform() * 1.5 * std::sqrt(rarest));
  if (amount > room) return false;
  const Atom step = change(cube_, counts_.data(), log_fitted_.data(), cells_, amount);
  const double log_ratio = step.log_probability + tilt * step.value;
  if (log_ratio < 0 && random.uniform() > std::exp(log_ratio)) return false;
  for (std::size_t i = 0; i < cells_.size(); ++i) counts_[cells_[i]] += i % 2 ? -amount : amount;
  statistic_ += step.value;
  return true;
}

}  // namespace condep::interaction
