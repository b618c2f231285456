#include "interaction/boundary.hpp"

#include <cmath>
#include <cstdint>
#include <numeric>

#include "runtime/parallel.hpp"

namespace condep {
namespace {

constexpr double kZero = 1e-7;  // Entries are ratios of small integers.
constexpr std::size_t kNone = SIZE_MAX;

// The simplex method on a cone. Each row gives one variable in terms of those of the columns.
class Tableau {
 public:
  explicit Tableau(std::vector<std::vector<double>> matrix)
      : rows_(std::move(matrix)),
        row_variable_(rows_.size()),
        column_variable_(rows_[0].size(), kNone) {
    std::iota(row_variable_.begin(), row_variable_.end(), std::size_t{0});
    // θ has no constraint, so each of its columns is exchanged for a row, which is then dropped.
    for (std::size_t column = column_variable_.size(); column-- > 0;) {
      std::size_t best = kNone;
      double largest = kZero;
      for (std::size_t row = 0; row < rows_.size(); ++row)
        if (std::abs(rows_[row][column]) > largest) largest = std::abs(rows_[best = row][column]);
      if (best == kNone) {
        drop_column(column);
      } else {
        pivot(best, column);
        drop_row(best);
      }
    }
  }

  // Raises the sum of the variables by Bland's rule. Each ray frees the variables that it raises.
  std::vector<std::size_t> separate() {
    std::vector<std::size_t> positive;
    for (std::size_t column; (column = entering()) != kNone;) {
      if (const std::size_t row = leaving(column); row != kNone) {
        pivot(row, column);
        continue;
      }
      positive.push_back(column_variable_[column]);
      for (std::size_t row = rows_.size(); row-- > 0;) {
        if (rows_[row][column] <= kZero) continue;
        positive.push_back(row_variable_[row]);
        drop_row(row);
      }
      drop_column(column);
    }
    return positive;
  }

 private:
  [[nodiscard]] std::size_t entering() const {
    std::vector<double> gain(column_variable_.size(), 1);
    for (const auto& row : rows_)
      for (std::size_t column = 0; column < gain.size(); ++column) gain[column] += row[column];
    return first_where(column_variable_, [&](std::size_t column) { return gain[column] > kZero; });
  }

  [[nodiscard]] std::size_t leaving(std::size_t column) const {
    return first_where(row_variable_, [&](std::size_t row) { return rows_[row][column] < -kZero; });
  }

  // The place of the least variable that meets a condition.
  template <class Condition>
  static std::size_t first_where(const std::vector<std::size_t>& variables, const Condition& met) {
    std::size_t best = kNone;
    for (std::size_t place = 0; place < variables.size(); ++place)
      if (met(place) && (best == kNone || variables[place] < variables[best])) best = place;
    return best;
  }

  void pivot(std::size_t row, std::size_t column) {
    checkpoint();
    auto& solved = rows_[row];
    const double inverse = 1 / solved[column];
    for (double& entry : solved) entry *= -inverse;
    solved[column] = inverse;
    for (auto& other : rows_) {
      if (&other == &solved) continue;
      const double multiple = other[column];
      other[column] = 0;
      if (std::abs(multiple) < 1e-11) continue;
      for (std::size_t c = 0; c < other.size(); ++c) other[c] += multiple * solved[c];
    }
    std::swap(row_variable_[row], column_variable_[column]);
  }

  template <class T>
  static void drop(std::vector<T>& values, std::size_t place) {
    std::swap(values[place], values.back());
    values.pop_back();
  }
  void drop_row(std::size_t row) {
    drop(rows_, row);
    drop(row_variable_, row);
  }
  void drop_column(std::size_t column) {
    for (auto& row : rows_) drop(row, column);
    drop(column_variable_, column);
  }

  std::vector<std::vector<double>> rows_;
  std::vector<std::size_t> row_variable_, column_variable_;
};

}  // namespace

std::vector<std::size_t> separable_rows(std::vector<std::vector<double>> matrix) {
  return matrix.empty() ? std::vector<std::size_t>{} : Tableau(std::move(matrix)).separate();
}

}  // namespace condep
