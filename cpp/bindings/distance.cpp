#include <cmath>

#include "bindings/bindings.hpp"
#include "distance/correlation.hpp"
#include "distance/neighbours.hpp"

namespace condep::bindings {
namespace {

using namespace distance;

std::span<const double> finite_values(const Array<double>& array) {
  const auto values = as_span(array);
  require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }),
          "A value is not finite.");
  return values;
}

Points as_points(const Array<double>& coordinates) {
  require(coordinates.ndim() == 2 && coordinates.size() > 0, "A sample is coordinates by rows.");
  const Points points{finite_values(coordinates), static_cast<std::size_t>(coordinates.shape(0))};
  require(points.size() <= kMostRows, "A sample has too many rows.");
  return points;
}

Points sorted_points(std::span<const double> values, std::span<const std::int64_t> order) {
  require(order.size() == values.size() && all_below(order, values.size()),
          "The order must list each row.");
  // Ties may come in any order, so only marks can show that no row comes twice.
  std::vector<std::uint8_t> seen(values.size());
  bool sorts = true;
  double before = values[order[0]];
  for (const std::int64_t row : order) {
    sorts = sorts && !seen[row] && (before <= values[row] || std::isnan(values[row]));
    seen[row] = 1;
    before = values[row];
  }
  require(sorts, "The order must sort the values.");
  return {values, 1, order};
}

py::tuple distance_correlation_of(const Array<double>& x, const Array<std::int64_t>& x_order,
                                  const Array<double>& y, const Array<std::int64_t>& y_order,
                                  const Array<std::uint32_t>& block_ends, const Effort& effort,
                                  const py::function& report) {
  Points a = as_points(x), b = as_points(y);
  if (a.n_dimensions == 1 && b.n_dimensions == 1) {
    a = sorted_points(a.values, as_span(x_order));
    b = sorted_points(b.values, as_span(y_order));
  }
  const auto ends = as_span(block_ends);
  require(a.size() == b.size(), "The samples need one length.");
  require(std::is_sorted(ends.begin(), ends.end()) && all_below(ends, a.size() + 1),
          "The blocks must end in order, within the rows.");
  DistanceCorrelation found = without_gil([&] {
    return distance_correlation(a, b, ends, keeping_draws(effort), KernelScope::relay_to(report));
  });
  return py::make_tuple(found.statistic, found.n_as_large, to_array(std::move(found.draws)));
}

// Of one column with each row of `ys`.
py::array distance_correlations_of(const Array<double>& x, const Array<std::int64_t>& x_order,
                                   const Array<double>& ys, const Array<std::int64_t>& y_orders,
                                   unsigned workers) {
  const Points all = as_points(ys);
  const std::size_t n = all.size();
  require(x.size() == ys.shape(1) && y_orders.size() == ys.size(), "The samples need one length.");
  const Points first = sorted_points(finite_values(x), as_span(x_order));
  std::vector<double> found(all.n_dimensions);
  without_gil([&] {
    const double work = 20.0 * static_cast<double>(all.values.size());
    parallel_for(found.size(), useful_workers(workers, work), [&](std::size_t i, unsigned) {
      const Points second =
          sorted_points(all.values.subspan(i * n, n), as_span(y_orders).subspan(i * n, n));
      found[i] = distance_correlation(first, second, {}, {.n_resamples = 0}, {}).statistic;
    });
  });
  return to_array(std::move(found));
}

// `columns` and `orders` have a row for each column. An order puts NaN last.
py::array matrix_of(const Array<double>& columns, const Array<std::int64_t>& orders,
                    const Effort& effort, const py::function& report) {
  require(columns.ndim() == 2 && columns.size() > 0 && orders.size() == columns.size(),
          "Each column needs its order.");
  const auto size = columns.shape(0);
  const auto n = static_cast<std::size_t>(columns.shape(1));
  require(n <= kMostRows, "A sample has too many rows.");
  std::vector<Points> all;
  for (std::size_t start = 0; start < as_span(columns).size(); start += n) {
    Points column =
        sorted_points(as_span(columns).subspan(start, n), as_span(orders).subspan(start, n));
    require(std::ranges::none_of(column.values, [](double value) { return std::isinf(value); }),
            "A value is infinite.");
    const auto n_missing = std::ranges::count_if(column.values, [](double x) { return x != x; });
    column.order = column.order.first(n - static_cast<std::size_t>(n_missing));
    all.push_back(column);
  }
  return to_array(without_gil([&] {
           return distance_correlation_matrix(all, effort.workers, KernelScope::relay_to(report));
         }))
      .reshape({size, size});
}

py::tuple neighbour_blocks_of(const Array<double>& points, std::size_t largest) {
  const Points sample = as_points(points);
  Blocks blocks = without_gil([&] { return neighbour_blocks(sample, largest); });
  return py::make_tuple(to_array(std::move(blocks.rows)), to_array(std::move(blocks.ends)));
}

}  // namespace

void bind_distance(py::module_ module) {
  module.def("check_distance_correlation", check_distance_correlation, "n_rows"_a, "x_dimensions"_a,
             "y_dimensions"_a, "n_resamples"_a);
  module.def("distance_correlation", distance_correlation_of, "x"_a, "x_order"_a, "y"_a,
             "y_order"_a, "block_ends"_a, "effort"_a, "report"_a);
  module.def("distance_correlations", distance_correlations_of, "x"_a, "x_order"_a, "ys"_a,
             "y_orders"_a, "workers"_a);
  module.def("distance_correlation_matrix", matrix_of, "columns"_a, "orders"_a, "effort"_a,
             "report"_a);
  module.def("neighbour_blocks", neighbour_blocks_of, "points"_a, "largest"_a);
}

}  // namespace condep::bindings
