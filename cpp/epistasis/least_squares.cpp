#include "epistasis/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include "epistasis/constants.hpp"

namespace condep::epistasis {

double LeastSquares::find_group_means(const double* column, const Values& weights) {
  const auto& codes = groups_->codes;
  group_means_.assign(groups_->size, 0);
  for (std::size_t i = 0; i < codes.size(); ++i) group_means_[codes[i]] += weights[i] * column[i];
  double between = 0;
  for (std::size_t g = 0; g < groups_->size; ++g) {
    group_means_[g] = masses_[g] > 0 ? group_means_[g] / masses_[g] : 0;
    between += masses_[g] * group_means_[g] * group_means_[g];
  }
  return between;
}

Values LeastSquares::centre_in_groups(const Values& weights) {
  const auto& codes = groups_->codes;
  masses_.assign(groups_->size, 0);
  for (std::size_t i = 0; i < codes.size(); ++i) masses_[codes[i]] += weights[i];
  n_groups_ = masses_.size() - static_cast<std::size_t>(std::ranges::count(masses_, 0.0));
  Values lost(size());
  if (codes.empty()) return lost;
  design_.basis = nullptr;
  centred_.resize(size());
  for (std::size_t j = 0; j < size(); ++j) {
    const double* column = design_.by_row[j];
    lost[j] = find_group_means(column, weights);
    centred_[j].resize(weights.size());
    for (std::size_t i = 0; i < codes.size(); ++i)
      centred_[j][i] = column[i] - group_means_[codes[i]];
    design_.by_row[j] = centred_[j].data();
  }
  return lost;
}

bool LeastSquares::factorise(const Values& gram, const Values& lost) {
  Values floors(size());
  factor_.reset(size());
  for (std::size_t i = 0; i < size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) factor_.at(j, i) = gram[i * size() + j];
    floors[i] = kCollinear * (factor_.at(i, i) + lost[i]) + kNothing;
  }
  factor_.factorise(floors);
  for (std::size_t j = design_.by_row.size(); j < size(); ++j)
    if (factor_.at(j, j) * gram[j * (size() + 1)] > 1 / kNearlyCollinear) return false;
  return true;
}

void LeastSquares::fit(Design design, const Values& weights, const Values& response,
                       const Groups& groups) {
  design_ = std::move(design), groups_ = &groups;
  const Values lost = centre_in_groups(weights);
  if (!factorise(design_.gram(weights, true), lost) && design_.basis)
    factorise(design_.gram(weights), lost);
  project(weights, response);
}

void LeastSquares::project(const Values& weights, const Values& response) {
  along_ = design_.times(response.data(), weights);
  factor_.reduce(along_);
  for (std::size_t j = 0; j < size(); ++j) along_[j] *= std::sqrt(factor_.at(j, j));
  between_groups_ = find_group_means(response.data(), weights);
}

double LeastSquares::remainder(std::size_t term) const {
  const double precision = factor_.at(term, term);
  return precision > 0 ? 1 / std::sqrt(precision) : 0;
}

std::size_t LeastSquares::rank(std::size_t n_terms) const {
  std::size_t count = n_groups_;
  for (std::size_t j = 0; j < n_terms; ++j) count += remainder(j) > 0;
  return count;
}

double LeastSquares::explained(std::size_t n_terms) const {
  double sum = between_groups_;
  for (std::size_t j = 0; j < n_terms; ++j) sum += along_[j] * along_[j];
  return sum;
}

Values LeastSquares::coefficients(std::span<const double> amounts) const {
  Values found(size());
  for (std::size_t j = 0; j < amounts.size(); ++j)
    found[j] = amounts[j] * std::sqrt(factor_.at(j, j));
  factor_.back_substitute(found);
  found.resize(amounts.size());
  return found;
}

void LeastSquares::add_along(std::span<const double> amounts, Values& total) const {
  design_.add(coefficients(amounts), total);
}

void LeastSquares::add_fit(std::size_t n_terms, double scale, Values& total) const {
  Values amounts(along_.data(), along_.data() + n_terms);
  for (double& amount : amounts) amount *= scale;
  add_along(amounts, total);
  for (std::size_t i = 0; i < groups_->codes.size(); ++i)
    total[i] += scale * group_means_[groups_->codes[i]];
}

}  // namespace condep::epistasis
