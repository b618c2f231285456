#include "interaction/fit/least_squares.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace condep::interaction {

void LeastSquares::accumulate(const double* weights) {
  const std::size_t layers = shape_.layers;
  for (std::size_t i = 0; i < shape_.rows; ++i) {
    for (std::size_t j = 0; j < shape_.columns; ++j) {
      const double* w = weights + shape_.at(i, j);
      double* share = shares_.data() + shape_.at(i, j);
      double total = 0;
      for (std::size_t k = 0; k < layers; ++k) total += w[k];
      const double inverse = inverse_totals_[i * shape_.columns + j] = total > 0 ? 1 / total : 0;
      for (std::size_t k = 0; k < layers; ++k) share[k] = w[k] * inverse;
      rank_ += total > 0;

      for (std::size_t k = 1; k < layers; ++k) {
        if (w[k] == 0) continue;
        double others = 0;  // Summed afresh, to be exactly 0 for a lone cell.
        for (std::size_t l = 0; l < layers; ++l) others += l == k ? 0 : share[l];
        const std::size_t a = row_term(i) + k - 1, b = column_term(j) + k - 1;
        for (std::size_t l = 1; l < layers; ++l) {
          const double covariance = w[k] * (l == k ? others : -share[l]);
          factor_.at(a, row_term(i) + l - 1) += covariance;
          if (j == 0) continue;
          factor_.at(a, column_term(j) + l - 1) += covariance;
          factor_.at(b, column_term(j) + l - 1) += covariance;
        }
      }
    }
  }
}

void LeastSquares::factorise(Shape shape, const double* weights) {
  shape_ = shape;
  order_ = shape.n_parameters();
  rank_ = 0;
  shares_.resize(shape.n_cells());
  inverse_totals_.resize(shape.rows * shape.columns);
  factor_.reset(order_);
  accumulate(weights);
  factor_.factorise();
  rank_ += factor_.rank();
}

double LeastSquares::log_determinant() const {
  double total = factor_.log_determinant();
  for (const double inverse : inverse_totals_) total -= inverse > 0 ? std::log(inverse) : 0;
  return total;
}

void LeastSquares::write_function(double* eta) {
  for (std::size_t i = 0; i < shape_.rows; ++i) {
    for (std::size_t j = 0; j < shape_.columns; ++j) {
      double* out = eta + shape_.at(i, j);
      double mean = out[0] = 0;
      for (std::size_t k = 1; k < shape_.layers; ++k) {
        out[k] = values_[row_term(i) + k - 1] + (j ? values_[column_term(j) + k - 1] : 0);
        mean += shares_[shape_.at(i, j, k)] * out[k];
      }
      for (std::size_t k = 0; k < shape_.layers; ++k) out[k] -= mean;
    }
  }
}

void LeastSquares::solve(const double* residuals, double* eta) {
  const auto total_at = [&](std::size_t first) {
    double total = 0;
    for (std::size_t k = 0; k < shape_.layers; ++k) total += residuals[first + k];
    return total;
  };
  values_.assign(order_, 0);
  for (std::size_t i = 0; i < shape_.rows; ++i) {
    for (std::size_t j = 0; j < shape_.columns; ++j) {
      const std::size_t first = shape_.at(i, j);
      const double total = total_at(first);
      for (std::size_t k = 1; k < shape_.layers; ++k) {
        const double centred = residuals[first + k] - shares_[first + k] * total;
        values_[row_term(i) + k - 1] += centred;
        if (j) values_[column_term(j) + k - 1] += centred;
      }
    }
  }
  factor_.solve(values_);
  write_function(eta);
  for (std::size_t pair = 0; pair < inverse_totals_.size(); ++pair) {
    const double shift = total_at(pair * shape_.layers) * inverse_totals_[pair];
    for (std::size_t k = 0; k < shape_.layers; ++k) eta[pair * shape_.layers + k] += shift;
  }
}

std::vector<double> LeastSquares::leverages() const {
  const std::vector<double> inverse = factor_.inverse();
  std::vector<double> leverage(shape_.n_cells()), mean(shape_.layers);
  for (std::size_t i = 0; i < shape_.rows; ++i) {
    for (std::size_t j = 0; j < shape_.columns; ++j) {
      const double inverse_total = inverse_totals_[i * shape_.columns + j];
      if (inverse_total == 0) continue;
      const auto covariance = [&](std::size_t k, std::size_t l) {
        const std::size_t a = row_term(i) - 1, b = column_term(j) - 1;
        const auto at = [&](auto p, auto q) { return inverse[(p + k) * order_ + q + l]; };
        return k && l ? at(a, a) + (j ? at(a, b) + at(b, a) + at(b, b) : 0) : 0;
      };
      const double* share = shares_.data() + shape_.at(i, j);
      double overall = 0;
      for (std::size_t k = 0; k < shape_.layers; ++k) {
        mean[k] = 0;
        for (std::size_t l = 1; l < shape_.layers; ++l) mean[k] += share[l] * covariance(k, l);
        overall += share[k] * mean[k];
      }
      for (std::size_t k = 0; k < shape_.layers; ++k)
        leverage[shape_.at(i, j, k)] =
            share[k] * (1 + (covariance(k, k) - 2 * mean[k] + overall) / inverse_total);
    }
  }
  return leverage;
}

double LeastSquares::paired_cubes(const double* values) const {
  const std::vector<double> inverse = factor_.inverse();
  const std::size_t layers = shape_.layers;
  struct Pair {
    std::size_t cell, row, column;  // The first of each. The first column has terms of 0.
  };
  std::vector<Pair> pairs;
  for (std::size_t i = 0; i < shape_.rows; ++i)
    for (std::size_t j = 0; j < shape_.columns; ++j)
      if (inverse_totals_[i * shape_.columns + j] > 0)
        pairs.push_back({shape_.at(i, j), row_term(i), j ? column_term(j) : order_});

  // For each layer of a pair, the change of the parameters that one more count there would make.
  std::vector<double> changes((order_ + layers) * layers);
  double total = 0;
  for (const Pair& own : pairs) {
    if (pairs.size() > 100) checkpoint();
    for (std::size_t p = 0; p < order_; ++p) {
      const double* row = inverse.data() + p * order_;
      double *change = changes.data() + p * layers, centre = change[0] = 0;
      for (std::size_t k = 1; k < layers; ++k) {
        change[k] = row[own.row + k - 1] + (own.column < order_ ? row[own.column + k - 1] : 0);
        centre += shares_[own.cell + k] * change[k];
      }
      for (std::size_t k = 0; k < layers; ++k) change[k] -= centre;
    }
    for (const Pair* other = pairs.data(); other <= &own; ++other) {
      const bool is_same = other == &own;
      const double shared = is_same ? inverse_totals_[own.cell / layers] : 0;
      const double *share = shares_.data() + other->cell, *value = values + other->cell;
      for (std::size_t k = 0; k < layers; ++k) {
        const double* a = changes.data() + other->row * layers + k;
        const double* b = changes.data() + other->column * layers + k;
        const auto effect = [&](std::size_t l) {
          return a[(l - 1) * layers] + b[(l - 1) * layers];
        };
        double base = shared;
        for (std::size_t l = 1; l < layers; ++l) base -= share[l] * effect(l);
        const std::size_t n_others = is_same ? k : layers;
        double sum = n_others ? value[0] * base * base * base : 0;
        for (std::size_t l = 1; l < n_others; ++l) {
          const double reach = base + effect(l);
          sum += value[l] * reach * reach * reach;
        }
        total += values[own.cell + k] * sum;
      }
    }
  }
  return total;
}

std::vector<std::size_t> LeastSquares::undetermined() const {
  std::vector<std::size_t> parameters;
  for (std::size_t p = 0; p < order_; ++p)
    if (factor_.at(p, p) == 0) parameters.push_back(p);
  return parameters;
}

void LeastSquares::null_function(std::size_t parameter, double* eta) {
  values_.assign(order_, 0);
  values_[parameter] = 1;
  factor_.back_substitute(values_);
  write_function(eta);
}

}  // namespace condep::interaction
