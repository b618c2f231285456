#include "bindings/columns.hpp"
#include "interaction/joint_information.hpp"
#include "interaction/methods.hpp"
#include "interaction/occupied.hpp"

namespace condep::bindings {
namespace {

using namespace interaction;

const OccupiedTable& with_variables(const OccupiedTable& table, std::size_t least,
                                    std::size_t most) {
  if (table.n_variables() < least || table.n_variables() > most)
    throw std::invalid_argument("The table has the wrong number of variables.");
  return table;
}

double information(const OccupiedTable& table) {
  return with_variables(table, 3, 64).interaction_information();
}

double pair_distance(const OccupiedTable& table) {
  return with_variables(table, 2, 2).pair_entropies(false).distance();
}

Measures measures(const OccupiedTable& table) { return with_variables(table, 3, 3).measures(); }

Model fit(const OccupiedTable& table, bool with_merged) {
  return with_variables(table, 3, 3).fit(with_merged);
}

py::array fitted_cells(const OccupiedTable& table) {
  return to_array(without_gil([&] { return with_variables(table, 3, 3).fitted_cells(); }));
}

constexpr std::array<std::string_view, 4> kMethods{"auto", "chi2", "bootstrap", "conditional"};
constexpr std::array<std::string_view, 3> kRankings{"pvalue", "information", "distance"};

PValue pvalue_of(const Model& model, std::string_view name, const Effort& effort,
                 std::optional<double> statistic) {
  const Method method = method_by_name<Method>(kMethods, name, effort);
  if (statistic) {
    require(*statistic >= 0 && *statistic < 1e18, "The statistic is out of range.");
    Model moved = model;
    moved.statistic = *statistic;
    return pvalue_of(moved, name, effort, std::nullopt);
  }
  const auto find = [&] { return pvalue(model, method, effort); };
  return method == Method::chi2 ? find() : without_gil(find);
}

auto tester(std::string_view method, const Effort& effort, std::string_view rank_by) {
  return make_tester(method_by_name<Method>(kMethods, method, effort),
                     by_name<Ranking>(kRankings, rank_by), effort);
}

}  // namespace

void bind_interaction(py::module_ module) {
  const py::call_guard<KernelScope> kernel;
  py::class_<Measures>(module, "Measures")
      .def_readonly("information", &Measures::information)
      .def_readonly("distance", &Measures::distance);

  py::class_<Model>(module, "Model")
      .def_readonly("statistic", &Model::statistic)
      .def_readonly("df", &Model::df)
      .def_readonly("n_informative", &Model::n_informative);

  py::class_<OccupiedTable>(module, "OccupiedTable")
      .def(py::init([](const CodesList& tested, const CodesList& given, const Weights* weights,
                       unsigned workers) {
             const SampleArguments arguments(tested, given, weights);
             return without_gil(
                 [&] { return OccupiedTable(arguments.sample(), checked_workers(workers)); });
           }),
           "tested"_a, "given"_a, "weights"_a, "workers"_a = 1)
      .def_property_readonly("n", &OccupiedTable::n)
      .def_property_readonly("n_cells", &OccupiedTable::n_cells)
      .def_property_readonly("n_strata", &OccupiedTable::n_strata)
      .def("joint_entropy", &OccupiedTable::joint_entropy, kernel)
      .def("interaction_information", information, kernel)
      .def("distance", pair_distance, kernel)
      .def("measures", measures, kernel)
      .def("fit", fit, "with_merged"_a = false, kernel)
      .def("fitted_cells", fitted_cells);

  // The columns come as a tuple, which nobody can empty while it is kept alive.
  py::class_<JointInformation>(module, "JointInformation")
      .def(py::init([](const py::tuple& columns, const Codes& target, unsigned workers) {
             const SampleArguments arguments(columns.cast<CodesList>(), {&target}, nullptr);
             const Sample sample = arguments.sample();
             require(sample.n_rows() && std::ranges::none_of(sample.columns, &Column::has_missing),
                     "There must be rows, and no missing value.");
             return without_gil([&] {
               return JointInformation(sample.tested(), sample.given()[0],
                                       checked_workers(workers));
             });
           }),
           "columns"_a, "target"_a, "workers"_a, py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def(
          "with_column",
          [](const JointInformation& self, std::uint32_t partner, unsigned workers) {
            require(partner < self.n_columns(), "There is no such column.");
            return to_array(
                without_gil([&] { return self.with(partner, checked_workers(workers)); }));
          },
          "partner"_a, "workers"_a);

  module.attr("METHODS") = py::tuple(py::cast(kMethods));
  module.attr("RANKINGS") = py::tuple(py::cast(kRankings));
  module.def("pvalue", pvalue_of, "model"_a, "method"_a, "effort"_a, "statistic"_a = py::none());
  module.def("tester", tester, "method"_a, "effort"_a, "rank_by"_a);
}

}  // namespace condep::bindings
