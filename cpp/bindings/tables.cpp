#include <set>

#include "bindings/columns.hpp"
#include "runtime/isa.hpp"
#include "runtime/parallel.hpp"
#include "tables/cells.hpp"
#include "tables/table.hpp"

namespace condep::bindings {
namespace {

py::array codes_array(const py::object& self) {
  const Column column = self.cast<const Codes&>().column();
  return column.narrow() ? read_only_view<std::uint8_t>(column.codes, column.n_rows, self)
                         : read_only_view<std::uint32_t>(column.codes, column.n_rows, self);
}

py::array weights_array(const py::object& self) {
  const auto& values = self.cast<const Weights&>().values;
  return read_only_view<Count>(values.data(), values.size(), self);
}

Codes make_codes(const py::array& values, std::uint32_t n_levels,
                 const std::vector<std::uint32_t>& scores) {
  Codes codes = py::isinstance<py::array_t<std::uint8_t>>(values)
                    ? Codes(as_span(Array<std::uint8_t>(values)), n_levels)
                    : Codes(as_span(Array<std::int64_t>(values)), n_levels);
  require(scores.empty() ||
              (std::set(scores.begin(), scores.end()).size() == n_levels &&
               scores.size() == n_levels && std::ranges::max(scores) <= std::max(n_levels, 1000u)),
          "Each level needs a small score of its own.");
  codes.scores.assign(scores.begin(), scores.end());
  return codes;
}

Weights make_weights(const Array<Count>& array) {
  const auto values = as_span(array);
  Count room = Count{1} << 53;
  for (const Count value : values) {
    if (value < 0 || value > room) throw std::invalid_argument("The counts are out of range.");
    room -= value;
  }
  return {{values.begin(), values.end()}};
}

py::tuple occupied_cells(const CodesList& tested, const CodesList& given, const Weights* weights) {
  const SampleArguments arguments(tested, given, weights);
  Cells cells = without_gil([&] { return find_cells(arguments.sample()); });
  return py::make_tuple(to_array(std::move(cells.row)), to_array(std::move(cells.count)),
                        to_array(std::move(cells.stratum_start)));
}

py::tuple join_columns(const CodesList& columns) {
  const SampleArguments arguments(columns, {}, nullptr);
  std::vector<std::uint32_t> cell_of_row(arguments.sample().n_rows());
  Cells cells = without_gil([&] { return find_cells(arguments.sample(), cell_of_row); });
  Codes codes(std::span<const std::uint32_t>(cell_of_row),
              static_cast<std::uint32_t>(cells.row.size()));
  return py::make_tuple(std::move(codes), to_array(std::move(cells.row)));
}

// Each column's rows outside its commonest level. With many levels, that is taken to be all.
py::array count_uncommon(const CodesList& columns) {
  constexpr std::uint32_t kMostLevels = 4;
  constexpr std::size_t kRowsAtOnce = 224;  // Their count fits a byte, and bytes add fastest.
  const SampleArguments arguments(columns, {}, nullptr);
  std::vector<std::uint64_t> counts;
  without_gil([&] {
    for (const Column& column : arguments.sample().columns) {
      checkpoint();
      std::size_t most = 0;
      for (std::uint8_t level = 0; column.n_levels <= kMostLevels && level < column.n_levels;
           ++level) {
        vectorised([&most, level, column]() CONDEP_KERNEL {
          const auto* codes = static_cast<const std::uint8_t*>(column.codes);
          std::size_t count = 0;
          for (std::size_t first = 0; first < column.n_rows; first += kRowsAtOnce) {
            std::uint8_t few = 0;
            const std::size_t last = std::min(first + kRowsAtOnce, column.n_rows);
            for (std::size_t row = first; row < last; ++row) few += codes[row] == level;
            count += few;
          }
          most = std::max(most, count);
        });
      }
      counts.push_back(column.n_rows - most);
    }
  });
  return to_array(std::move(counts));
}

// Python's integers, since the degrees of freedom can pass 2^64.
py::object exact_df(const Table& table) {
  if (table.df < 0x1p53) return py::int_(static_cast<std::int64_t>(table.df));
  py::object df = py::int_(0);
  for (std::size_t s = 0; s < table.margins.n_strata(); ++s) {
    const Stratum stratum = table.margins[s];
    py::object cells = py::int_(1);
    for (std::size_t j = 0; j < stratum.n_variables(); ++j)
      cells = cells * py::int_(stratum.margin(j).size());
    df = df + cells - py::int_(1 + stratum.all_margins().size() - stratum.n_variables());
  }
  return df;
}

}  // namespace

void bind_tables(py::module_ module) {
  py::class_<Codes>(module, "Codes")
      .def(py::init(&make_codes), "values"_a, "n_levels"_a, "scores"_a = py::tuple())
      .def_property_readonly("scores",
                             [](const Codes& self) {
                               return std::vector<std::uint32_t>(self.scores.begin(),
                                                                 self.scores.end());
                             })
      .def_property_readonly("array", codes_array)
      .def_property_readonly("n_levels", [](const Codes& self) { return self.column().n_levels; })
      .def_property_readonly("has_missing",
                             [](const Codes& self) { return self.column().has_missing; })
      .def("__reduce__", [](const py::object& self) {
        return py::make_tuple(
            py::type::of(self),
            py::make_tuple(codes_array(self), self.attr("n_levels"), self.attr("scores")));
      });
  py::class_<Weights>(module, "Weights")
      .def(py::init(&make_weights), "values"_a)
      .def_property_readonly("array", weights_array)
      .def("__reduce__", [](const py::object& self) {
        return py::make_tuple(py::type::of(self), py::make_tuple(weights_array(self)));
      });
  py::class_<Table>(module, "Table")
      .def_readonly("statistic", &Table::statistic)
      .def_property_readonly("df", exact_df)
      .def_readonly("n", &Table::n)
      .def_readonly("n_informative", &Table::n_informative)
      .def_readonly("n_strata", &Table::n_strata);

  module.def(
      "count_table",
      [](const CodesList& tested, const CodesList& given, const Weights* weights,
         unsigned workers) {
        const SampleArguments arguments(tested, given, weights);
        return without_gil([&] { return count_table(arguments.sample(), workers); });
      },
      "tested"_a, "given"_a, "weights"_a, "workers"_a = 1);

  module.def("occupied_cells", occupied_cells, "tested"_a, "given"_a, "weights"_a);
  module.def("count_uncommon", count_uncommon, "columns"_a);
  module.def("join_columns", join_columns, "columns"_a);
}

}  // namespace condep::bindings
