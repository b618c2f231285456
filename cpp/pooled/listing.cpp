#include "pooled/listing.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/special.hpp"
#include "pooled/constants.hpp"
#include "runtime/parallel.hpp"

namespace condep::pooled {
namespace {

// The largest row and column follow from the other cells.
bool has_few_tables(const Pair& pair, double most_tables) {
  double n_tables = 1;
  for (std::size_t s = 0; s < pair.n_strata() && n_tables <= most_tables; ++s) {
    const auto rows = pair.rows.of(s), columns = pair.columns.of(s);
    const Count* row = &*std::ranges::max_element(rows);
    const Count* column = &*std::ranges::max_element(columns);
    for (const Count& r : rows)
      for (const Count& c : columns)
        if (&r != row && &c != column) n_tables *= static_cast<double>(std::min(r, c)) + 1;
  }
  return n_tables <= most_tables;
}

class Listing {
 public:
  Listing(const Pair& pair, const std::function<bool(std::span<const double>)>& is_extreme)
      : is_extreme_(is_extreme), excess_(pair.expected()) {
    for (double& excess : excess_) excess = -excess;
    const std::size_t r = pair.rows.n_levels, c = pair.columns.n_levels;
    for (std::size_t s = 0; s < pair.n_strata(); ++s) {
      const auto rows = pair.rows.of(s), columns = pair.columns.of(s);
      const std::size_t first = left_.size();
      left_.insert(left_.end(), rows.begin(), rows.end());
      left_.insert(left_.end(), columns.begin(), columns.end());
      for (std::size_t i = 0; i < r; ++i)
        for (std::size_t j = 0; j < c; ++j)
          if (rows[i] && columns[j])
            cells_.push_back({i * c + j, first + i, first + r + j, first + r + c});
    }
  }

  std::optional<double> tail() {
    fill(0, 0);
    if (n_tables_ > kMostVisitedTables) return std::nullopt;
    return extreme_ / total_;
  }

 private:
  // Its place in the pooled table, those of its margins in left_, and the end of its columns there.
  struct Cell {
    std::size_t place, row, column, end;
  };

  // A cell is hypergeometric, given those before it.
  void fill(std::size_t next, double log_chance) {
    if (next == cells_.size()) {
      if (++n_tables_ % 65536 == 0) checkpoint();
      const double chance = std::exp(log_chance);
      total_ += chance, extreme_ += is_extreme_(excess_) ? chance : 0;
      return;
    }
    const auto [place, row, column, end] = cells_[next];
    const Count size = left_[row], own = left_[column];
    const double excess = excess_[place];
    Count later = 0;
    for (std::size_t j = column + 1; j < end; ++j) later += left_[j];
    const Count least = std::max<Count>(size - later, 0), most = std::min(size, own);
    for (Count count = least; count <= most && n_tables_ <= kMostVisitedTables; ++count) {
      left_[row] = size - count, left_[column] = own - count;
      excess_[place] = excess + static_cast<double>(count);
      fill(next + 1, least == most
                         ? log_chance
                         : log_chance + log_choose(own, count) + log_choose(later, size - count) -
                               log_choose(own + later, size));
    }
    left_[row] = size, left_[column] = own, excess_[place] = excess;
  }

  static double log_choose(Count n, Count k) {
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
  }

  const std::function<bool(std::span<const double>)>& is_extreme_;
  std::vector<double> excess_;
  std::vector<Count> left_;
  std::vector<Cell> cells_;
  std::size_t n_tables_ = 0;
  double total_ = 0, extreme_ = 0;
};

}  // namespace

std::optional<double> listed_tail(const Pair& pair, double most_tables,
                                  const std::function<bool(std::span<const double>)>& is_extreme) {
  // Past this many rows, the factorials lose their digits.
  if (std::ranges::max(pair.sizes) > 100'000'000 || !has_few_tables(pair, most_tables))
    return std::nullopt;
  return Listing(pair, is_extreme).tail();
}

}  // namespace condep::pooled
