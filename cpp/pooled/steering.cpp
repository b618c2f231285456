// The pooled table is drawn cell by cell. Each cell's exact distribution, given those before it, is
// a convolution over the strata. It is drawn with each value's probability times a guess of the
// chance that the later cells then reach the statistic, and weighted back.
//
// A rare level makes the tail a set of peaks, in each of which one axis is far out. So every rare
// axis leads some draws, and a table counts towards each leader as far as it lies in that peak.
#include "pooled/steering.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/special.hpp"
#include "pooled/constants.hpp"
#include "pooled/terms.hpp"
#include "runtime/parallel.hpp"
#include "runtime/random.hpp"

namespace condep::pooled {
namespace {

constexpr double kLeastMass = 1e-50;
constexpr std::size_t kPoints = 96, kDrawsInBatch = 128, kBatchesInRound = 4;
// In case the guess is far off, about this many steps of a table take any value alike.
constexpr double kBlindSteps = 0.8;

// A row or a column of the table, dealt out to the levels of the other variable that are left.
struct Line {
  bool is_column;
  std::size_t level;
  std::vector<std::size_t> across;
};

// An axis, with what tells how far a value of it lies in its own peak.
struct Peak {
  Axis axis;
  Shape shape;
  double mean;

  // The logarithm of its density over the normal one, or 0 if that is more.
  [[nodiscard]] double height(double value) const {
    const double z = (value - mean) / std::sqrt(shape.variance);
    const bool is_heavy = z * shape.skew() > 0 || shape.kurtosis() > 2 * std::pow(shape.skew(), 2);
    return is_heavy ? z * z / 2 - poisson_rate(std::abs(z), shape.step()) : 0;
  }
};

// The order of one leader's draws. Each cell of a line but its last is a step.
struct Plan {
  std::vector<Line> lines;
  std::vector<Axis> axes;
  std::vector<Shape> shapes;
  Ldl covariance;
  std::vector<SquaresTail> later;  // For each axis, of those after it.
};

class Steering {
 public:
  Steering(const Pair& pair, double statistic, double log_guess)
      : pair_(pair),
        r_(pair.rows.n_levels),
        c_(pair.columns.n_levels),
        has_scores_(!pair.columns.scores.empty()),
        threshold_(statistic * (1 - 1e-9)),
        least_(std::max(std::exp(log_guess) * 1e-9, kLeastMass)),
        expected_(pair.expected()) {
    for (std::size_t i = 0; i < r_; ++i)
      for (std::size_t j = 0; j < (has_scores_ ? 1 : c_); ++j)
        if (const Shape shape = shape_of(pair, {i, j}); shape.variance > 0)
          peaks_.push_back({{i, j}, shape, value_of(pair, {i, j}, expected_)});
    // An axis that is nearly normal has no peak of its own, but one must lead.
    std::ranges::stable_sort(peaks_, std::greater{}, [](const Peak& p) { return p.shape.step(); });
    while (peaks_.size() > 1 && peaks_.back().shape.step() * std::pow(statistic, 1.5) < 6)
      peaks_.pop_back();
    for (const Peak& peak : peaks_) plan(peak.axis);
    share_out();
  }

  struct Batch {
    double sum = 0, squares = 0, work = 0;
  };

  // The leaders are drawn systematically, so each gets its share of a batch.
  [[nodiscard]] Batch draw_batch(std::uint64_t seed, double most_work) const {
    Random random(seed);
    Table table(*this, random);
    Batch batch;
    double position = random.uniform() / kDrawsInBatch;
    for (std::size_t leader = 0, n = 0; n < kDrawsInBatch && table.work < most_work; ++n) {
      checkpoint();
      for (; leader + 1 < shares_.size() && position > shares_[leader]; ++leader)
        position -= shares_[leader];
      position += 1.0 / kDrawsInBatch;
      const double weight = table.draw(leader) / shares_[leader];
      batch.sum += weight, batch.squares += weight * weight;
    }
    batch.work = table.work;
    return batch;
  }

 private:
  // The leader's line comes first, and then always the line with the fewest rows.
  void plan(Axis leader) {
    Plan& plan = plans_.emplace_back();
    const std::vector<double> totals[] = {pair_.rows.totals(), pair_.columns.totals()};
    std::vector<std::size_t> left[2];
    for (std::size_t side = 0; side < 2; ++side) {
      const std::size_t first = side ? (has_scores_ ? c_ : leader.column) : leader.row;
      left[side].resize(totals[side].size());
      std::iota(left[side].begin(), left[side].end(), 0);
      std::ranges::stable_sort(left[side], {}, [&](std::size_t level) {
        return level == first ? 0 : totals[side][level];
      });
    }
    while (left[0].size() > 1 && left[1].size() > 1) {
      const bool is_column = !has_scores_ && totals[1][left[1][0]] < totals[0][left[0][0]];
      const Line line{is_column, left[is_column][0], left[!is_column]};
      left[is_column].erase(left[is_column].begin());
      for (std::size_t i = 0; i < (has_scores_ ? 1 : line.across.size() - 1); ++i)
        plan.axes.push_back(is_column ? Axis{line.across[i], line.level}
                                      : Axis{line.level, line.across[i]});
      plan.lines.push_back(line);
    }
    factorise(pair_, plan.axes, plan.covariance);
    for (const Axis axis : plan.axes) plan.shapes.push_back(shape_of(pair_, axis));
    plan.later.assign(plan.axes.size(), SquaresTail(threshold_, kPoints));
    for (std::size_t a = plan.axes.size(); a-- > 1;) {
      plan.later[a - 1] = plan.later[a];
      if (plan.covariance.at(a, a) > 0) plan.later[a - 1].add(plan.shapes[a]);
    }
  }

  // Half by the guessed mass of each peak, and half evenly in case the guess is wrong.
  void share_out() {
    for (std::size_t leader = 0; leader < peaks_.size(); ++leader) {
      SquaresTail tail(threshold_, kPoints);
      tail.add(peaks_[leader].shape);
      shares_.push_back(tail(threshold_) + 1e-300);
    }
    const double total = std::accumulate(shares_.begin(), shares_.end(), 0.0);
    for (double& share : shares_)
      share = 0.6 * share / total + 0.4 / static_cast<double>(shares_.size());
  }

  // One thread's table, as it is drawn.
  class Table {
   public:
    Table(const Steering& steering, Random& random)
        : steering_(steering),
          pair_(steering.pair_),
          random_(random),
          parts_(pair_.n_strata()),
          sums_(pair_.n_strata()),
          pools_(pair_.n_strata()),
          blind_(kBlindSteps / static_cast<double>((steering.r_ - 1) * (steering.c_ - 1) + 1)) {}

    double work = 0;

    // Returns the table's weight, or 0 if it falls short.
    double draw(std::size_t leader) {
      const Plan& plan = steering_.plans_[leader];
      left_[0] = pair_.rows.counts, left_[1] = pair_.columns.counts;
      table_.assign(steering_.expected_.size(), 0);
      residuals_.clear();
      weight_ = 1, need_ = steering_.threshold_;
      for (const Line& line : plan.lines) {
        deal(line, plan, residuals_.empty() ? &steering_.peaks_[leader] : nullptr);
        if (weight_ == 0) return 0;
      }
      if (need_ > 0) return 0;
      // One row or one column is left, and takes the rest.
      const Line& last = plan.lines.back();
      for (std::size_t s = 0; s < pair_.n_strata(); ++s)
        for (std::size_t i = 0; i < steering_.r_; ++i)
          for (std::size_t j = 0; j < steering_.c_; ++j)
            if (left(0, s, i) && left(1, s, j))
              table_[i * steering_.c_ + j] +=
                  static_cast<double>(last.is_column ? left(0, s, i) : left(1, s, j));
      const auto height = [&](const Peak& peak) {
        return peak.height(value_of(pair_, peak.axis, table_));
      };
      double total = 0;
      const double own = height(steering_.peaks_[leader]);
      for (const Peak& peak : steering_.peaks_)
        total += std::exp(std::min(height(peak) - own, 600.0));
      return weight_ / total;
    }

   private:
    Count& left(bool is_column, std::size_t stratum, std::size_t level) {
      return left_[is_column][stratum * (is_column ? steering_.c_ : steering_.r_) + level];
    }
    double& cell(const Line& line, std::size_t other) {
      return line.is_column ? table_[other * steering_.c_ + line.level]
                            : table_[line.level * steering_.c_ + other];
    }

    void deal(const Line& line, const Plan& plan, const Peak* leader) {
      for (std::size_t s = 0; s < pair_.n_strata(); ++s) {
        pools_[s] = 0;
        for (const std::size_t level : line.across) pools_[s] += left(!line.is_column, s, level);
      }
      const std::size_t n_steps = line.across.size() - 1;
      for (std::size_t step = 0; step < n_steps && weight_ > 0; ++step) {
        const std::size_t a = residuals_.size();
        const Forecast forecast = foresee(line, step, plan);
        const double precision = plan.covariance.at(a, a), scale = std::sqrt(precision);
        const double count = draw_cell(line, line.across[step], [&](double x) {
          const double residual = forecast.base + forecast.slope * x;
          const double chance = guess(plan, a, residual * scale, forecast.spread * scale);
          if (!leader) return chance;
          const double rivals = static_cast<double>(steering_.peaks_.size() - 1);
          return chance / (1 + rivals * std::exp(-leader->height(leader->mean + residual)));
        });
        if (steering_.has_scores_ && step + 1 < n_steps) continue;
        residuals_.push_back(forecast.base + forecast.slope * count);
        need_ -= residuals_.back() * residuals_.back() * precision;
        leader = nullptr;
      }
      for (std::size_t s = 0; s < pair_.n_strata(); ++s)
        take(line, line.across.back(), s, left(line.is_column, s, line.level));
    }

    void take(const Line& line, std::size_t other, std::size_t stratum, Count count) {
      left(line.is_column, stratum, line.level) -= count;
      left(!line.is_column, stratum, other) -= count;
      cell(line, other) += static_cast<double>(count);
    }

    // The axis' residual on those before it will be base + slope × this step's count, give or take
    // the spread of the line's later steps.
    struct Forecast {
      double base, slope = 1, spread = 0;
    };

    Forecast foresee(const Line& line, std::size_t step, const Plan& plan) {
      const std::size_t a = residuals_.size();
      Forecast forecast{value_of(pair_, plan.axes[a], table_) -
                        value_of(pair_, plan.axes[a], steering_.expected_)};
      for (std::size_t b = 0; b < a; ++b) forecast.base -= plan.covariance.at(b, a) * residuals_[b];
      if (!steering_.has_scores_) return forecast;

      const Scores& scores = pair_.columns.scores;
      const auto later = std::span(line.across).subspan(step + 1);
      double taken = 0, weight = 0, weighted = 0, variance = 0, rest = 0, n_left = 0;
      for (std::size_t s = 0; s < pair_.n_strata(); ++s) {
        const auto size = static_cast<double>(left(0, s, line.level));
        const auto pool = static_cast<double>(pools_[s]);
        const auto own = static_cast<double>(left(1, s, line.across[step]));
        n_left += size;
        if (size == 0 || own == pool) {
          taken += size;
          continue;
        }
        double mean = 0, square = 0;
        for (const std::size_t level : later) {
          const double share = static_cast<double>(left(1, s, level)) / (pool - own);
          mean += share * scores[level], square += share * scores[level] * scores[level];
        }
        const double here = size * own / pool, noise = here * (1 - own / pool) * (1 - size / pool);
        taken += here, rest += (size - here) * mean;
        weight += noise + 1e-9, weighted += (noise + 1e-9) * mean;
        variance += (size - here) * (1 - size / pool) * std::max(square - mean * mean, 0.0);
      }
      // With one later level these are exact, as the end of an axis needs.
      const double later_score =
          later.size() == 1 ? scores[later[0]] : weighted / (weight + 1e-300);
      forecast.base += later.size() == 1 ? n_left * later_score : rest + taken * later_score;
      forecast.slope = scores[line.across[step]] - later_score;
      forecast.spread = later.size() == 1 ? 0 : std::sqrt(variance + 0.1);
      return forecast;
    }

    // The chance of reaching the statistic, if axis `a` ends near z.
    [[nodiscard]] double guess(const Plan& plan, std::size_t a, double z, double spread) const {
      const auto after = [&](double end) {
        const double need = need_ - end * end;
        return a + 1 < plan.axes.size() ? plan.later[a](need) : need <= 1e-9;
      };
      double chance = after(z);
      if (spread == 0 || chance == 1) return chance;
      const double reach = std::sqrt(need_), jump = plan.shapes[a].step() / spread;
      for (const double side : {-1, 1}) {
        for (const double part : {0.25, 0.5, 0.75, 1.0}) {
          const double end = std::lerp(z, side * reach, part), y = std::abs(end - z) / spread;
          chance = std::max(chance, after(end) * std::exp(-y * y / (2 + jump * y / 2)));
        }
      }
      return chance;
    }

    template <class Guide>
    double draw_cell(const Line& line, std::size_t other, const Guide& guide) {
      open_.clear();
      double fixed = 0;
      for (std::size_t s = 0; s < pair_.n_strata(); ++s) {
        const Count own = left(!line.is_column, s, other),
                    size = left(line.is_column, s, line.level);
        const Count pool = std::exchange(pools_[s], pools_[s] - own);
        if (const Count most = std::min(own, size); most <= std::max<Count>(own + size - pool, 0)) {
          take(line, other, s, most), fixed += static_cast<double>(most);
          continue;
        }
        const std::size_t i = open_.size();
        open_.push_back(s);
        hypergeometric_masses(static_cast<double>(pool), static_cast<double>(own),
                              static_cast<double>(size), steering_.least_, parts_[i]);
        if (i == 0) sums_[0] = parts_[0];
        if (i > 0) convolve(sums_[i - 1], parts_[i], steering_.least_, sums_[i]);
        work +=
            static_cast<double>(parts_[i].masses.size() * (24 + sums_[i].masses.size())) / 6 + 80;
      }
      if (open_.empty()) return fixed;

      const Tilted& sum = sums_[open_.size() - 1];
      chances_.clear();
      double value = fixed + sum.first, total = 0;
      for (const double mass : sum.masses) total += chances_.emplace_back(mass * guide(value++));
      work += (steering_.has_scores_ ? 80 : 10) * static_cast<double>(sum.masses.size());
      if (total == 0) return weight_ = 0;
      for (std::size_t k = 0; k < chances_.size(); ++k)
        chances_[k] =
            std::lerp(chances_[k] / total, 1 / static_cast<double>(chances_.size()), blind_);
      const std::size_t chosen = pick();
      weight_ *= sum.masses[chosen] / chances_[chosen];

      // The strata share that total as they would by chance.
      double rest = sum.first + static_cast<double>(chosen);
      for (std::size_t i = open_.size(); i-- > 1;) {
        const Tilted &part = parts_[i], &before = sums_[i - 1];
        chances_.clear();
        double place = rest - part.first - before.first;
        for (const double mass : part.masses) {
          const bool fits = place >= 0 && place < static_cast<double>(before.masses.size());
          chances_.push_back(fits ? mass * before.masses[static_cast<std::size_t>(place)] : 0);
          --place;
        }
        const double count = part.first + static_cast<double>(pick());
        take(line, other, open_[i], static_cast<Count>(count)), rest -= count;
      }
      take(line, other, open_[0], static_cast<Count>(rest));
      return fixed + sum.first + static_cast<double>(chosen);
    }

    std::size_t pick() {
      double position = random_.uniform() * std::accumulate(chances_.begin(), chances_.end(), 0.0);
      std::size_t last = 0;
      for (std::size_t k = 0; k < chances_.size() && position > 0; ++k)
        if (chances_[k] > 0) position -= chances_[last = k];
      return last;
    }

    const Steering& steering_;
    const Pair& pair_;
    Random& random_;
    std::vector<Tilted> parts_, sums_;
    std::vector<Count> left_[2], pools_;
    std::vector<std::size_t> open_;
    std::vector<double> table_, residuals_, chances_;
    double blind_, weight_ = 1, need_ = 0;
  };

  const Pair& pair_;
  const std::size_t r_, c_;
  const bool has_scores_;
  const double threshold_, least_;
  std::vector<double> expected_, shares_;
  std::vector<Peak> peaks_;
  std::vector<Plan> plans_;
};

}  // namespace

std::optional<PValue> steered_tail(const Pair& pair, double statistic, double log_guess,
                                   const Effort& effort) {
  // Past this many rows, one cell's masses alone would take too long.
  const double n = std::accumulate(pair.sizes.begin(), pair.sizes.end(), 0.0);
  if (pair.excess.size() > kMostSteeredCells || n > 1e8) return std::nullopt;
  const Steering steering(pair, statistic, log_guess);
  const double most_work = kSteeringBudget / kBatchesInRound;
  Steering::Batch all;
  for (std::size_t n_batches = 0;;) {
    Steering::Batch batches[kBatchesInRound];
    const unsigned workers = useful_workers(effort.workers, all.work / (1.0 + n_batches) * 4);
    parallel_for(kBatchesInRound, workers, [&](std::size_t task, unsigned) {
      batches[task] = steering.draw_batch(child_seed(effort.seed, n_batches + task), most_work);
    });
    n_batches += kBatchesInRound;
    for (const auto& [sum, squares, work] : batches) {
      if (work >= most_work) return std::nullopt;
      all.sum += sum, all.squares += squares, all.work += work;
    }
    const std::size_t n_draws = n_batches * kDrawsInBatch;
    const double log_p = std::log(all.sum / static_cast<double>(n_draws));
    const double error =
        std::sqrt(all.squares / all.sum / all.sum - 1 / static_cast<double>(n_draws));
    const double wanted = is_near_decision(std::exp(log_p)) && all.work < effort.decision_budget
                              ? effort.decision_error()
                              : kSteeredError * (log_p < 1.2 * kLogAccurate ? 2 : 1);
    if (!(error <= wanted) && all.work < kSteeringBudget) continue;
    if (!(error <= kMostSteeredError)) return std::nullopt;
    if (log_p < std::log(1e9 * kLeastMass))
      return PValue{std::log(1e9 * kLeastMass), routes::kUpperBound};
    return PValue{std::min(log_p, 0.0), routes::kTilting, error, n_draws};
  }
}

}  // namespace condep::pooled
