#include "pooled/table.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "pooled/constants.hpp"
#include "runtime/limits.hpp"
#include "runtime/parallel.hpp"

namespace condep::pooled {

std::vector<double> Margin::totals() const {
  std::vector<double> sums(n_levels);
  for (std::size_t i = 0; i < counts.size(); i += n_levels)
    for (std::size_t level = 0; level < n_levels; ++level)
      sums[level] += static_cast<double>(counts[i + level]);
  return sums;
}

std::vector<double> Pair::expected() const {
  const std::size_t c = columns.n_levels;
  std::vector<double> sums(rows.n_levels * c);
  for (std::size_t s = 0; s < n_strata(); ++s)
    for (std::size_t i = 0; i < rows.n_levels; ++i) {
      const double share = static_cast<double>(rows.of(s)[i]) / static_cast<double>(sizes[s]);
      for (std::size_t j = 0; j < c && share > 0; ++j)
        sums[i * c + j] += share * static_cast<double>(columns.of(s)[j]);
    }
  return sums;
}

void Pair::transpose() {
  const std::vector<double> before = excess;
  for (std::size_t i = 0; i < rows.n_levels; ++i)
    for (std::size_t j = 0; j < columns.n_levels; ++j)
      excess[j * rows.n_levels + i] = before[i * columns.n_levels + j];
  std::swap(rows, columns);
}

std::vector<Scores> scores_of(const Sample& sample) {
  std::vector<Scores> scores;
  for (const Column& column : sample.tested())
    scores.emplace_back(column.scores, column.scores + (column.scores ? column.n_levels : 0));
  return scores;
}

std::vector<std::uint32_t> present_levels(const CodedCells& cells, std::span<const Scores> scores) {
  std::vector<std::uint32_t> present;
  for (std::size_t j = 0; j < cells.n_variables(); ++j) {
    if (cells.n_levels(j) != 2) return {};
    present.push_back(scores[j].empty() || scores[j][1] > scores[j][0]);
  }
  return present;
}

Pair make_pair(const CodedCells& cells, std::size_t first, std::size_t second,
               std::span<const Scores> scores) {
  const std::size_t variables[] = {first, second};
  std::vector<std::size_t> strata;
  std::vector<std::size_t> numbers[] = {std::vector<std::size_t>(cells.n_levels(first)),
                                        std::vector<std::size_t>(cells.n_levels(second))};
  for (std::size_t s = 0; s < cells.n_strata(); ++s) {
    const std::size_t begin = cells.first_cell(s), end = cells.first_cell(s + 1);
    const auto varies = [&](std::size_t j) {
      for (std::size_t cell = begin + 1; cell < end; ++cell)
        if (cells.level(cell, j) != cells.level(begin, j)) return true;
      return false;
    };
    if (!varies(first) || !varies(second)) continue;
    strata.push_back(s);
    for (std::size_t cell = begin; cell < end; ++cell)
      for (std::size_t side = 0; side < 2; ++side)
        numbers[side][cells.level(cell, variables[side])] = 1;
  }

  Pair pair;
  Margin* const margins[] = {&pair.rows, &pair.columns};
  for (std::size_t side = 0; side < 2; ++side) {
    Margin& margin = *margins[side];
    const Scores& own = scores[variables[side]];
    for (std::size_t level = 0; level < numbers[side].size(); ++level) {
      if (!numbers[side][level]) continue;
      numbers[side][level] = margin.n_levels++;
      if (!own.empty()) margin.scores.push_back(own[level]);
    }
    if (margin.n_levels == 2) margin.scores = {0, 1};
  }
  const std::size_t r = pair.rows.n_levels, c = pair.columns.n_levels;
  if (strata.size() * (r + c) + r * c > kMostEntries)
    throw LimitError("With " + std::to_string(r) + " and " + std::to_string(c) + " levels in " +
                     std::to_string(strata.size()) +
                     " strata, the table is too large for the pooled test.");
  pair.rows.counts.resize(strata.size() * r), pair.columns.counts.resize(strata.size() * c);
  pair.excess.resize(r * c);
  for (const std::size_t s : strata) {
    if (pair.n_strata() % 256 == 255) checkpoint();
    Count* const row = pair.rows.counts.data() + pair.n_strata() * r;
    Count* const column = pair.columns.counts.data() + pair.n_strata() * c;
    Count& size = pair.sizes.emplace_back(0);
    for (std::size_t cell = cells.first_cell(s); cell < cells.first_cell(s + 1); ++cell) {
      const std::size_t i = numbers[0][cells.level(cell, first)];
      const std::size_t j = numbers[1][cells.level(cell, second)];
      const Count count = cells.count(cell);
      row[i] += count, column[j] += count, size += count;
      pair.excess[i * c + j] += static_cast<double>(count);
    }
  }
  std::ranges::transform(pair.excess, pair.expected(), pair.excess.begin(), std::minus{});
  return pair;
}

}  // namespace condep::pooled
