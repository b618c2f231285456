#include "interaction/bootstrap/resampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "interaction/bootstrap/normal.hpp"

namespace condep::interaction {

Resampler::Resampler(const Model& model) {
  std::vector<std::size_t> cells;
  for (const FittedCube& cube : model.strata) {
    const auto& fitted = cube.fitted;
    cells.clear();
    for (std::size_t cell = 0; cell < fitted.size(); ++cell)
      if (fitted[cell] > 0) cells.push_back(cell);
    std::ranges::sort(cells, {}, [&](auto cell) { return std::pair(fitted[cell], cell); });

    const std::size_t first = links_.size();
    links_.resize(first + cells.size() - 1);
    double left = fitted[cells.back()];
    for (std::size_t i = cells.size() - 1; i-- > 0;) {
      const double mean = fitted[cells[i]], p = mean / (left += mean);
      links_[first + i] = {cells[i], p, std::log1p(-p)};
    }
    const double n = std::reduce(cube.counts.begin(), cube.counts.end());
    chains_.push_back({&cube, first, links_.size(), cells.back(), n});
    table_.resize(std::max(table_.size(), fitted.size()));
  }
}

double Resampler::statistic(std::span<const double> point) {
  double total = 0;
  for (const Chain& chain : chains_) {
    std::fill_n(table_.begin(), chain.cube->fitted.size(), 0.0);
    double left = chain.n;
    for (std::size_t i = chain.first; i < chain.last; ++i) {
      const Link& link = links_[i];
      left -= table_[link.cell] = binomial_quantile(left, link.p, link.log_q, point[i]);
    }
    table_[chain.largest] = left;
    total += fitter_.resampled_statistic(chain.cube->shape, table_.data());
  }
  return total;
}

double resample_nanoseconds(const Model& model) {
  double total = 0;
  for (const FittedCube& cube : model.strata)
    total += static_cast<double>(cube.shape.n_cells()) * (cube.shape.layers == 2 ? 60 : 200);
  return total;
}

}  // namespace condep::interaction
