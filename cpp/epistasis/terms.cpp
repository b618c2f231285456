#include "epistasis/terms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numerics/blas.hpp"
#include "runtime/lanes.hpp"
#include "runtime/parallel.hpp"

namespace condep::epistasis {
namespace {

constexpr std::size_t kRun = 512;  // So many rows of every term stay in the cache.
constexpr std::size_t kWidth = 8;  // Rows of the basis are padded to a multiple of this.

// Calls visit(first, matrix) for each stretch of terms that lie end to end.
template <class Visit>
void for_each_matrix(Terms terms, std::size_t length, const Visit& visit) {
  for (std::size_t first = 0, end = 1; first < terms.size(); first = end++) {
    while (end < terms.size() && terms[end] == terms[end - 1] + length) ++end;
    visit(first, Matrix{terms[first], length, end - first});
  }
}

CONDEP_INLINE void add_scaled(const float* __restrict row, float weight, float* __restrict sum) {
  CONDEP_LANE_LOOP for (std::size_t k = 0; k < kWidth; ++k) sum[k] += weight * row[k];
}

}  // namespace

void multiply(const double* a, const double* b, std::span<double> product) {
  vectorised([=]() CONDEP_KERNEL {
    const double *x = a, *y = b;
    double* out = product.data();
    for (std::size_t i = 0, n = product.size(); i < n; ++i) out[i] = x[i] * y[i];
  });
}

Values products(Terms left, Terms right, const Values& weights) {
  const std::size_t n = weights.size();
  Values found(left.size() * right.size());
  thread_local Values scaled, gathered;
  // Copying the terms into one matrix repays only if they are used several times.
  const bool gathers = left.size() > 4;
  const std::size_t run = gathers ? kRun : 8 * kRun;
  scaled.resize(run * left.size()), gathered.resize(gathers ? run * right.size() : 0);
  for (std::size_t first = 0; first < n && !left.empty(); first += run) {
    if (first % (64 * kRun) == 0) checkpoint();
    const std::size_t size = std::min(run, n - first);
    for (std::size_t i = 0; i < left.size(); ++i)
      multiply(left[i] + first, &weights[first], {&scaled[i * size], size});
    if (gathers) {
      for (std::size_t j = 0; j < right.size(); ++j)
        std::copy_n(right[j] + first, size, &gathered[j * size]);
      add_cross_product({gathered.data(), size, right.size()}, {scaled.data(), size, left.size()},
                        found.data(), right.size());
      continue;
    }
    for_each_matrix(right, n, [&](std::size_t j, Matrix matrix) {
      for (std::size_t i = 0; i < left.size(); ++i)
        add_cross_product({matrix.values + first, size, matrix.n_columns, n}, &scaled[i * size],
                          &found[i * right.size() + j]);
    });
  }
  return found;
}

Values own_products(Terms terms, const Values& weights) {
  Values found(terms.size() * terms.size()), roots(kRun);
  thread_local Values scaled;
  scaled.resize(kRun * terms.size());
  for (std::size_t first = 0; first < weights.size(); first += kRun) {
    if (first % (64 * kRun) == 0) checkpoint();
    const std::size_t size = std::min(kRun, weights.size() - first);
    for (std::size_t i = 0; i < size; ++i) roots[i] = std::sqrt(weights[first + i]);
    for (std::size_t j = 0; j < terms.size(); ++j)
      multiply(terms[j] + first, roots.data(), {&scaled[j * size], size});
    add_square({scaled.data(), size, terms.size()}, found.data());
  }
  return found;
}

void add_terms(Terms terms, std::span<const double> coefficients, Values& total) {
  for_each_matrix(
      terms.first(coefficients.size()), total.size(),
      [&](std::size_t j, Matrix matrix) { add_product(matrix, &coefficients[j], total.data()); });
}

Basis::Basis(Values columns, std::size_t length)
    : columns_(std::move(columns)), stride_(round_up(columns_.size() / length, kWidth)) {
  by_row_.resize(length * stride_);
  for (std::size_t j = 0; j * length < columns_.size(); ++j) {
    terms_.push_back(&columns_[j * length]);
    for (std::size_t i = 0; i < length; ++i)
      by_row_[i * stride_ + j] = static_cast<float>(terms_[j][i]);
  }
}

Values Basis::sum_in_cells(std::span<const std::uint16_t> cells, std::size_t n_cells,
                           const Values& weights) const {
  Values totals(n_cells * stride_);
  // A sum that straddles two cache lines is slow to read back.
  struct alignas(kWidth * sizeof(float)) Eight {
    float at[kWidth];
  };
  std::vector<Eight> sums(totals.size() / kWidth);
  const std::size_t run = std::max(kRun, 8 * n_cells);
  for (std::size_t start = 0; start < cells.size(); start += run) {
    vectorised([&]() CONDEP_KERNEL {
      const auto add = [&](std::size_t size) CONDEP_KERNEL {
        const float* row = &by_row_[start * stride_];
        const double* next = &weights[start];
        Eight* const first = sums.data();
        for (const std::size_t cell : cells.subspan(start, std::min(run, cells.size() - start))) {
          const auto weight = static_cast<float>(*next++);
          Eight* sum = first + cell * size;
          for (std::size_t part = 0; part < size; ++part, row += kWidth, ++sum) {
            add_scaled(row, weight, sum->at);
          }
        }
      };
      // The usual sizes are unrolled.
      const std::size_t size = stride_ / kWidth;
      size == 1 ? add(1) : size == 2 ? add(2) : size == 3 ? add(3) : add(size);
      for (std::size_t i = 0; i < sums.size(); ++i)
        for (std::size_t k = 0; k < kWidth; ++k)
          totals[i * kWidth + k] += std::exchange(sums[i].at[k], 0.0f);
    });
  }
  return totals;
}

Values Basis::products_in(std::span<const std::uint32_t> rows) const {
  const std::size_t p = terms_.size();
  Values sums(p * p), gathered(p * std::min(rows.size(), kRun));
  for (std::size_t first = 0; first < rows.size(); first += kRun) {
    const std::size_t size = std::min(kRun, rows.size() - first);
    for (std::size_t j = 0; j < p; ++j)
      for (std::size_t i = 0; i < size; ++i) gathered[j * size + i] = terms_[j][rows[first + i]];
    add_square({gathered.data(), size, p}, sums.data());
  }
  return sums;
}

}  // namespace condep::epistasis
