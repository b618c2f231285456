#include "pooled/quadratic.hpp"

#include <algorithm>
#include <numeric>

#include "independence/sampling/chain.hpp"
#include "numerics/special.hpp"
#include "pooled/constants.hpp"
#include "pooled/listing.hpp"
#include "pooled/steering.hpp"
#include "runtime/limits.hpp"
#include "runtime/parallel.hpp"

namespace condep::pooled {
namespace {

// The levels in order of their totals, without the commonest, which the others determine.
std::vector<std::size_t> rarest_first(const Margin& margin) {
  const std::vector<double> totals = margin.totals();
  std::vector<std::size_t> levels(totals.size());
  std::iota(levels.begin(), levels.end(), 0);
  std::ranges::stable_sort(levels, {}, [&](std::size_t level) { return totals[level]; });
  levels.pop_back();
  return levels;
}

class Quadratic {
 public:
  explicit Quadratic(const Pair& pair) : pair_(pair) {
    const auto rows = rarest_first(pair.rows);
    const auto columns =
        pair.columns.scores.empty() ? rarest_first(pair.columns) : std::vector<std::size_t>{0};
    if (rows.size() * columns.size() > kMostDf)
      throw LimitError("The pooled test would have " +
                       std::to_string(rows.size() * columns.size()) +
                       " degrees of freedom, and the limit is " + std::to_string(kMostDf) + ".");
    for (const std::size_t row : rows)
      for (const std::size_t column : columns) axes_.push_back({row, column});
    factorise(pair, axes_, covariance_);
    for (std::size_t a = 0; a < axes_.size(); ++a)
      if (covariance_.at(a, a) > 0) shapes_.push_back(shape_given_earlier(a));
    statistic_ = form(pair.excess);
  }

  Result test(const Effort& effort) {
    const auto df = static_cast<double>(shapes_.size());
    return {statistic_, df, df == 0 ? PValue{} : pvalue(df, effort)};
  }

 private:
  // The statistic squares what the earlier axes leave of each. In one stratum that is at least a
  // quarter of its variance, so it reaches about twice as many standard deviations. Where the
  // strata hold different levels, it can be a rare count though the axis is not.
  [[nodiscard]] Shape shape_given_earlier(std::size_t a) const {
    Shape shape = shape_of(pair_, axes_[a]);
    shape.above *= 2, shape.below *= 2;
    const double left = 1 / covariance_.at(a, a);
    if (4.01 * left >= shape.variance) return shape;
    const Scores& scores = pair_.columns.scores;
    const double jump = scores.empty() ? 1 : std::ranges::max(scores) - std::ranges::min(scores);
    return {left, left * jump, left * jump * jump, kInfinity, kInfinity};
  }

  PValue pvalue(double df, const Effort& effort) {
    const double log_p = chi2_log_tail(statistic_, df), error = chi2_error(shapes_, statistic_);
    if (error <= std::min(allowed_error(log_p), std::log(2.0))) return {log_p, routes::kChi2};
    if (statistic_ < 1e-9) return {0, routes::kExact};
    if (log_p - error - 1 > effort.log_threshold) return {0, routes::kUpperBound};
    const bool is_far_off = log_p > std::log(effort.largest_pvalue) + 1;
    if (!is_far_off && log_p < std::log(0.02) && effort.wants_tail())
      if (const auto exact = listed(kMostListedTables)) return *exact;
    const double log_bound = log_p < std::log(0.02) || is_far_off ? bound() : 0;
    if (is_far_off || log_bound < std::log(effort.smallest_pvalue))
      return {log_bound, routes::kUpperBound};
    PValue counted{0, routes::kUpperBound};
    if (log_bound > std::log(0.05) || !effort.wants_tail()) {
      counted = permute(effort);
      if (counted.relative_error < 0.23 || !effort.wants_tail()) return counted;
    }
    if (auto steered = steered_tail(pair_, statistic_, log_p, effort)) return checked(*steered);
    if (counted.n_resamples == 0 && log_bound > std::log(1e-4)) counted = permute(effort);
    return log_bound < counted.log_p ? PValue{log_bound, routes::kUpperBound} : counted;
  }

  std::optional<PValue> listed(double most_tables) {
    const auto tail =
        listed_tail(pair_, most_tables, [this](auto excess) { return reaches(excess); });
    if (!tail || *tail == 0) return std::nullopt;
    return PValue{std::log(*tail), routes::kExact};
  }

  // Near the largest possible statistic the tail is a few tables, which steering can miss.
  PValue checked(const PValue& steered) {
    const bool is_in_doubt = kLogLeastInDoubt < steered.log_p && steered.log_p < kLogMostInDoubt;
    return (is_in_doubt ? listed(kMostTablesInDoubt) : std::nullopt).value_or(steered);
  }

  bool reaches(std::span<const double> excess) { return form(excess) >= statistic_ * (1 - 1e-9); }

  double form(std::span<const double> excess) {
    values_.clear();
    for (const Axis axis : axes_) values_.push_back(value_of(pair_, axis, excess));
    return covariance_.reduce(values_);
  }

  // Where the tail would underflow, it goes on at the rate of the heaviest axis.
  [[nodiscard]] double bound() const {
    double step = 0;
    for (const Shape& shape : shapes_) step = std::max(step, shape.step());
    const auto rate = [&](double value) {
      return poisson_rate(std::sqrt(std::max(value - static_cast<double>(shapes_.size()), 0.0)),
                          step);
    };
    double reached = statistic_;
    while (rate(reached) > 200) reached /= 1.2;
    SquaresTail tail(reached, std::clamp<std::size_t>(2 * shapes_.size(), 96, 1024));
    for (const Shape& shape : shapes_) checkpoint(), tail.add(shape);
    if (!(tail(reached) > 0)) return 0;
    return std::min(std::log(kBoundAllowance * tail(reached)) + rate(reached) - rate(statistic_),
                    0.0);
  }

  // Besag and Clifford's sequential test, drawn on for more digits near a decision.
  PValue permute(const Effort& effort) {
    constexpr std::size_t kBlock = 64;
    const std::size_t n_cells = pair_.excess.size(), c = pair_.columns.n_levels;
    Margins margins;
    std::vector<std::vector<std::size_t>> places(pair_.n_strata());
    const std::vector<double> expected = pair_.expected();
    // Nanoseconds for each table.
    double cost = static_cast<double>(20 + 2 * n_cells + axes_.size() * (8 + axes_.size() / 4));
    for (std::size_t s = 0; s < pair_.n_strata(); ++s) {
      const auto rows = pair_.rows.of(s), columns = pair_.columns.of(s);
      margins.add_variable(rows), margins.add_variable(columns),
          margins.close_stratum(pair_.sizes[s]);
      for (const auto across = largest_first(columns); const std::size_t i : largest_first(rows))
        for (const std::size_t j : across) places[s].push_back(i * c + j);
      cost += 2 * independence::chain_cost(margins[s]) + static_cast<double>(places[s].size());
    }

    std::uint64_t n = 0, n_extreme = 0;
    auto enough = static_cast<std::uint64_t>(
        effort.wants_tail() ? kEnoughExtremes * effort.work_factor() : kExtremesInSearch);
    std::uint64_t most = effort.n_resamples;
    std::vector<double> tables;
    std::vector<Count> drawn;
    for (bool is_refined = false;;) {
      checkpoint();
      WideRandom random(child_seed(child_seed(effort.seed, UINT64_MAX), n));
      tables.resize(kBlock * n_cells);
      for (std::size_t k = 0; k < kBlock; ++k)
        std::ranges::transform(expected, tables.data() + k * n_cells, std::negate{});
      for (std::size_t s = 0; s < pair_.n_strata(); ++s) {
        double unused[kBlock] = {};
        drawn.assign(kBlock * places[s].size(), 0);
        independence::draw_by_chain(margins[s], random, unused, drawn.data());
        const Count* count = drawn.data();
        for (std::size_t k = 0; k < kBlock; ++k)
          for (const std::size_t place : places[s])
            tables[k * n_cells + place] += static_cast<double>(*count++);
      }
      for (std::size_t k = 0; k < kBlock; ++k) {
        n_extreme += reaches({tables.data() + k * n_cells, n_cells});
        if (++n < most && n_extreme < enough) continue;
        const bool is_short = n_extreme < enough;
        const double p =
            static_cast<double>(n_extreme + is_short) / static_cast<double>(n + is_short);
        if (!std::exchange(is_refined, true) && is_near_decision(p) && p < effort.largest_pvalue) {
          enough = static_cast<std::uint64_t>(std::pow(effort.decision_error(), -2));
          most = static_cast<std::uint64_t>(effort.decision_budget * effort.work_factor() / cost);
          if (n < most) continue;
        }
        return {std::log(p), routes::kPermutation,
                std::sqrt((1 - p) / (static_cast<double>(n) * p)), n};
      }
    }
  }

  // In the order that Margins gives them.
  static std::vector<std::size_t> largest_first(std::span<const Count> counts) {
    std::vector<std::size_t> levels;
    for (std::size_t level = 0; level < counts.size(); ++level)
      if (counts[level]) levels.push_back(level);
    std::ranges::stable_sort(levels, std::greater{},
                             [&](std::size_t level) { return counts[level]; });
    return levels;
  }

  const Pair& pair_;
  std::vector<Axis> axes_;
  std::vector<Shape> shapes_;  // Of the axes that count towards df.
  Ldl covariance_;
  std::vector<double> values_;
  double statistic_;
};

}  // namespace

Result test_quadratic(const Pair& pair, const Effort& effort) {
  return Quadratic(pair).test(effort);
}

}  // namespace condep::pooled
