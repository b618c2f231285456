#include "numerics/ldl.hpp"

#include <cmath>

#include "numerics/eigen.hpp"
#include "runtime/parallel.hpp"

namespace condep::inline numerics {
namespace {

// Eigen's factorisations either stop at a singular matrix or reorder it. So a variable is skipped
// by giving it this variance, with which it explains nothing of the others.
constexpr double kSkipped = 1e150;
constexpr double kLeastShare = 1e-10, kLeastRidge = 1e-15;

}  // namespace

bool Ldl::try_cholesky(double ridge) {
  if (order_ > 100) checkpoint();
  entries_ = given_;
  for (std::size_t p = 0; ridge > 0 && p < order_; ++p) at(p, p) *= 1 + ridge;
  auto matrix = as_matrix(entries_, order_, order_);
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(matrix).info() == Eigen::Success;
}

bool Ldl::skip_determined() {
  bool found = false;
  for (std::size_t p = 0; p < order_; ++p)
    if (variance(p) != kSkipped && !(at(p, p) * at(p, p) > floors_[p]))
      variance(p) = kSkipped, found = true;
  return found;
}

void Ldl::skip_weakest() {
  std::size_t weakest = 0;
  double least = HUGE_VAL;
  for (std::size_t p = 0; p < order_; ++p) {
    const double share = at(p, p) * at(p, p) / variance(p);
    if (variance(p) != kSkipped && share <= least) least = share, weakest = p;
  }
  variance(weakest) = kSkipped;
}

void Ldl::factorise(std::span<const double> floors) {
  given_ = entries_, floors_.resize(order_);
  for (std::size_t p = 0; p < order_; ++p) {
    floors_[p] = floors.empty() ? kLeastShare * at(p, p) : floors[p];
    if (!(at(p, p) > floors_[p])) variance(p) = kSkipped;
  }
  for (std::size_t n_rounds = 0; n_rounds <= order_; ++n_rounds) {
    // A ridge at the level of rounding carries it past the variables that are determined.
    double ridge = 0;
    while (!try_cholesky(ridge) && ridge < HUGE_VAL) ridge = std::max(8 * ridge, kLeastRidge);
    if (skip_determined()) continue;
    if (ridge == 0) break;
    skip_weakest();
  }
  rank_ = 0;
  for (std::size_t p = 0; p < order_; ++p) {
    const bool is_kept = variance(p) != kSkipped;
    const double inverse = is_kept ? 1 / at(p, p) : 0;
    for (std::size_t q = p + 1; q < order_; ++q) at(p, q) *= inverse;
    at(p, p) = inverse * inverse, rank_ += is_kept;
  }
}

double Ldl::log_determinant() const {
  double total = 0, product = 1;
  for (std::size_t p = 0; p < order_; ++p) {
    if (at(p, p) > 0) product *= at(p, p);
    if (p % 8 == 7 || p + 1 == order_) total -= std::log(product), product = 1;
  }
  return total;
}

double Ldl::reduce(std::span<double> values) const {
  const auto factor = as_matrix(entries_, order_, order_);
  auto vector = as_vector(values, order_);
  factor.triangularView<Eigen::UnitLower>().solveInPlace(vector);
  return vector.cwiseAbs2().dot(factor.diagonal());
}

void Ldl::back_substitute(std::span<double> values) const {
  const auto factor = as_matrix(entries_, order_, order_);
  auto vector = as_vector(values, order_);
  factor.transpose().triangularView<Eigen::UnitUpper>().solveInPlace(vector);
}

double Ldl::solve(std::span<double> values) const {
  const double form = reduce(values);
  for (std::size_t p = 0; p < order_; ++p) values[p] *= at(p, p);
  back_substitute(values);
  return form;
}

std::vector<double> Ldl::inverse() const {
  const auto factor = as_matrix(entries_, order_, order_);
  std::vector<double> found(entries_.size());
  constexpr std::size_t kColumns = 64;  // At a time. Rows above these follow by symmetry.
  auto whole = as_matrix(found, order_, order_);
  whole.setIdentity();
  for (std::size_t first = 0; first < order_; first += kColumns) {
    if (first) checkpoint();
    const std::size_t rest = order_ - first;
    const auto corner = factor.bottomRightCorner(rest, rest);
    auto columns = whole.block(first, first, rest, std::min(kColumns, rest));
    corner.triangularView<Eigen::UnitLower>().solveInPlace(columns);
    columns.array().colwise() *= corner.diagonal().array();
    corner.transpose().triangularView<Eigen::UnitUpper>().solveInPlace(columns);
  }
  whole.triangularView<Eigen::StrictlyUpper>() = whole.transpose();
  return found;
}

}  // namespace condep::inline numerics
