#include "bindings/columns.hpp"
#include "nulls/automatic.hpp"
#include "nulls/exact.hpp"
#include "nulls/permutation.hpp"
#include "numerics/special.hpp"
#include "tables/m_matrix.hpp"
#include "tables/table.hpp"
#include "tails/annealing.hpp"

namespace condep::bindings {
namespace {

py::tuple permutations(const Table& table, std::uint64_t n_resamples, std::uint64_t n_kept,
                       std::uint64_t seed, unsigned workers, Sampler sampler) {
  Permutations result = without_gil([&] {
    return permute(table.margins, table.statistic, n_resamples, n_kept, seed, workers, sampler);
  });
  return py::make_tuple(result.n_extreme, to_array(std::move(result.draws)));
}

py::tuple automatic(const Table& table, double statistic, std::uint64_t seed,
                    std::uint64_t max_permutations, unsigned workers, double smallest_pvalue) {
  if (!(std::isfinite(statistic) && smallest_pvalue > 0 && smallest_pvalue < 1 && workers > 0 &&
        max_permutations > 0))
    throw std::invalid_argument("The statistic or an option is out of range.");
  PValue result = without_gil([&] {
    return automatic_pvalue(table.margins, statistic,
                            {seed, max_permutations, workers, smallest_pvalue});
  });
  return py::make_tuple(result.log_p, route_name(result.route), result.relative_error,
                        result.n_resamples,
                        result.draws.empty() ? py::object(py::none())
                                             : py::object(to_array(std::move(result.draws))));
}

template <class Query>
std::optional<double> ask_exact(const Table& table, double budget, const Query& query) {
  if (!(budget >= 0)) throw std::invalid_argument("The budget is out of range.");
  return without_gil([&]() -> std::optional<double> {
    const auto exact = ExactNull::of(table.margins, budget);
    if (!exact) return std::nullopt;
    return query(*exact, table.margins.tie_tolerance());
  });
}

}  // namespace

void bind_nulls(py::module_ module) {
  py::enum_<Sampler>(module, "Sampler")
      .value("fastest", Sampler::fastest)
      .value("tabulated", Sampler::tabulated)
      .value("chain", Sampler::chain)
      .value("shuffle", Sampler::shuffle);
  module.def("permutations", permutations);
  module.def("automatic", automatic);
  module.def("annealed_log_tail", [](const Table& table, double statistic, std::uint64_t seed) {
    const auto result = without_gil([&] {
      return annealed_tail(table.margins, statistic - table.margins.tie_tolerance(), -100, seed, 1);
    });
    return result ? std::optional(result->log_p) : std::nullopt;
  });
  module.def("chi2_log_tail", chi2_log_tail);
  module.def("tie_tolerance", [](const Table& table) { return table.margins.tie_tolerance(); });
  module.def("exact_log_tail", [](const Table& table, double statistic, double budget) {
    return ask_exact(table, budget, [&](const ExactNull& exact, double tolerance) {
      return exact.log_tail(statistic - tolerance);
    });
  });
  module.def("exact_critical_value", [](const Table& table, double alpha, double budget) {
    return ask_exact(table, budget, [&](const ExactNull& exact, double tolerance) {
      return exact.critical_value(alpha, tolerance);
    });
  });
  module.def("m_matrix", [](const CodesList& tested, const CodesList& given,
                            const Weights* weights) {
    const SampleArguments arguments(tested, given, weights);
    SparseRows matrix =
        without_gil([&] { return m_matrix(arguments.sample(), find_cells(arguments.sample())); });
    return py::make_tuple(to_array(std::move(matrix.values)), to_array(std::move(matrix.columns)),
                          to_array(std::move(matrix.row_starts)));
  });
  module.def("level_covariances", [](const CodesList& tested, const CodesList& given,
                                     const Weights* weights, std::size_t max_order,
                                     std::size_t max_entries) {
    const SampleArguments arguments(tested, given, weights);
    LevelCovariances result = without_gil([&] {
      return level_covariances(arguments.sample(), find_cells(arguments.sample()), max_order,
                               max_entries);
    });
    return py::make_tuple(to_array(std::move(result.values)), to_array(std::move(result.levels)));
  });
}

}  // namespace condep::bindings
