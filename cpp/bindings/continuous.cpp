#include <algorithm>
#include <cmath>

#include "bindings/bindings.hpp"
#include "distance/correlation.hpp"
#include "distance/neighbours.hpp"
#include "mic/interaction.hpp"
#include "mic/mic.hpp"

namespace condep::bindings {
namespace {

using namespace continuous;

constexpr std::size_t kMostRows = 2'000'000'000;

void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

template <class T>
bool all_below(std::span<const T> values, std::size_t limit) {
  return std::all_of(values.begin(), values.end(),
                     [&](T value) { return static_cast<std::size_t>(value) < limit; });
}

// `report` must outlive the options.
RunOptions run_options(std::size_t n_resamples, std::uint64_t seed, unsigned workers,
                       py::handle report) {
  return {n_resamples, seed, workers, [report](double share) {
            const py::gil_scoped_acquire gil;
            report(share);
          }};
}

struct RankedPair {
  RankedPair(std::span<const std::int32_t> x_ranks, std::span<const std::int32_t> y_ranks)
      : x(x_ranks) {
    const std::size_t n = x_ranks.size();
    require(n > 0 && n <= kMostRows && y_ranks.size() == n, "The ranks need one length.");
    require(all_below(x_ranks, n) && all_below(y_ranks, n), "A rank is out of range.");
    points.assign(x, RankedColumn(y_ranks));
  }

  RankedColumn x;
  Pairing points;
};

py::tuple mic_of(const Array<std::int32_t>& x, const Array<std::int32_t>& y, double alpha, double c,
                 bool equicharacteristic, std::size_t n_resamples, std::uint64_t seed,
                 unsigned workers, const py::function& report) {
  MicResult found = without_gil([&] {
    return mic(RankedPair(as_span(x), as_span(y)).points, {alpha, c, equicharacteristic},
               run_options(n_resamples, seed, workers, report));
  });
  return py::make_tuple(found.scores.mic, found.scores.tic, found.bound,
                        to_array(std::move(found.matrix)), found.grid,
                        to_array(std::move(found.draws)));
}

py::tuple interaction_mic_of(const Array<std::int32_t>& x1, const Array<std::int32_t>& x2,
                             const Array<std::uint32_t>& strata, double alpha, double c,
                             std::size_t n_resamples, std::uint64_t seed, unsigned workers,
                             const py::function& report) {
  const auto by_row = as_span(strata);
  require(strata.size() == x1.size() && all_below(by_row, kMostRows), "Each row needs a stratum.");
  InteractionMic found = without_gil([&] {
    const RankedPair pair(as_span(x1), as_span(x2));
    std::vector<std::uint32_t> labels;
    for (const std::uint32_t row : pair.x.rows) labels.push_back(by_row[row]);
    const Strata by_position{labels, *std::max_element(labels.begin(), labels.end()) + 1};
    return interaction_mic(pair.points, by_position, {alpha, c},
                           run_options(n_resamples, seed, workers, report));
  });
  return py::make_tuple(found.marginal.distance, found.marginal.grid, found.conditional.distance,
                        found.conditional.grid, to_array(std::move(found.draws)));
}

Points as_sample(const Array<double>& coordinates) {
  require(coordinates.ndim() == 2 && coordinates.size() > 0, "A sample is coordinates by rows.");
  const Points sample{as_span(coordinates), static_cast<std::size_t>(coordinates.shape(0))};
  require(sample.size() <= kMostRows, "A sample has too many rows.");
  const auto finite = [](double value) { return std::isfinite(value); };
  require(std::all_of(sample.values.begin(), sample.values.end(), finite),
          "A value is not finite.");
  return sample;
}

void set_order(Points& sample, const Array<std::int64_t>& order) {
  sample.order = as_span(order);
  require(sample.order.size() == sample.size() && all_below(sample.order, sample.size()),
          "The order must list each row.");
}

py::tuple distance_correlation_of(const Array<double>& x, const Array<std::int64_t>& x_order,
                                  const Array<double>& y, const Array<std::int64_t>& y_order,
                                  const Array<std::uint32_t>& block_ends, std::size_t n_resamples,
                                  std::uint64_t seed, unsigned workers,
                                  const py::function& report) {
  Points a = as_sample(x), b = as_sample(y);
  if (a.n_dimensions == 1 && b.n_dimensions == 1) {
    set_order(a, x_order);
    set_order(b, y_order);
  }
  const auto ends = as_span(block_ends);
  require(a.size() == b.size(), "The samples need one length.");
  require(std::is_sorted(ends.begin(), ends.end()) && all_below(ends, a.size() + 1),
          "The blocks must end in order, within the rows.");
  DistanceCorrelation found = without_gil([&] {
    return distance_correlation(a, b, ends, run_options(n_resamples, seed, workers, report));
  });
  return py::make_tuple(found.statistic, found.n_as_large, to_array(std::move(found.draws)));
}

py::tuple neighbour_blocks_of(const Array<double>& points, std::size_t largest) {
  const Points sample = as_sample(points);
  Blocks blocks = without_gil([&] { return neighbour_blocks(sample, largest); });
  return py::make_tuple(to_array(std::move(blocks.rows)), to_array(std::move(blocks.ends)));
}

}  // namespace

void bind_continuous(py::module_ module) {
  module.attr("SCORE_ROUNDING") = kScoreRounding;
  module.def("mic", mic_of);
  module.def("interaction_mic", interaction_mic_of);
  module.def("distance_correlation", distance_correlation_of);
  module.def("neighbour_blocks", neighbour_blocks_of);
}

}  // namespace condep::bindings
