#include "bindings/columns.hpp"
#include "epistasis/background.hpp"
#include "epistasis/refit.hpp"
#include "epistasis/tester.hpp"
#include "numerics/blas.hpp"

namespace condep::bindings {
namespace {

using namespace epistasis;

// A study, with the Python objects whose memory it views.
struct HeldStudy {
  py::list owners;
  Study study;
};

Values as_values(const Array<double>& array) { return {array.data(), array.data() + array.size()}; }

void use_scipys_blas() {
  const py::dict capsules = py::module_::import("scipy.linalg.cython_blas").attr("__pyx_capi__");
  const auto routine = [&](const char* name) {
    const py::capsule capsule = capsules[name];
    // A capsule's name is its routine's signature.
    if (std::string_view(capsule.name()).find(", int *") == std::string_view::npos)
      throw std::runtime_error(
          "This SciPy's BLAS has 64-bit integers, and condep needs 32-bit ones.");
    return capsule.get_pointer();
  };
  use_blas(routine("dgemm"), routine("dgemv"), routine("dsyrk"));
}

// A column is a tuple: the fields of a Description.
Description describe(py::handle column, const Array<std::uint32_t>& rows, py::list& owners) {
  const auto [classes, scores, line, wave, n_waves, unit] = column.cast<
      std::tuple<py::object, Array<double>, Array<double>, Array<double>, std::size_t, double>>();
  owners.append(classes);
  Description own{classes.cast<const Codes&>().column(),
                  as_values(scores),
                  as_values(line),
                  as_values(wave),
                  n_waves,
                  unit};
  require(own.classes.n_levels <= kMostLevels && *as_span(rows).rbegin() < own.classes.n_rows &&
              (own.scores.empty() || own.scores.size() == own.classes.n_levels) &&
              (own.line.empty() || line.size() == rows.size()) && wave.size() == line.size() &&
              n_waves <= kMostLevels,
          "A column does not fit the target's rows.");
  return own;
}

std::unique_ptr<HeldStudy> make_study(bool is_binary, const Array<std::uint32_t>& rows,
                                      const Array<double>& values, const Array<double>& start,
                                      const Array<double>& terms,
                                      const Array<std::uint32_t>& groups,
                                      std::pair<double, double> dispersions,
                                      const py::list& columns, unsigned workers) {
  const auto n = rows.size();
  require(n > 0 && std::ranges::is_sorted(as_span(rows)) && values.size() == n &&
              start.size() == n && terms.ndim() == 2 && terms.shape(0) > 0 && terms.shape(1) == n &&
              (groups.size() == 0 || groups.size() == n) &&
              all_below(as_span(groups), as_span(rows).size()) && dispersions.first > 0 &&
              dispersions.second > 0,
          "The target, its terms and its groups do not belong together.");
  use_scipys_blas();
  auto held = std::make_unique<HeldStudy>();
  std::vector<Description> descriptions;
  for (const py::handle column : columns)
    descriptions.push_back(describe(column, rows, held->owners));
  std::vector<Values> given;
  for (py::ssize_t j = 0; j < terms.shape(0); ++j)
    given.emplace_back(terms.data(j), terms.data(j) + n);
  Groups grouping{{groups.data(), groups.data() + groups.size()}};
  if (groups.size()) grouping.size = std::ranges::max(grouping.codes) + 1;

  Study& study = held->study;
  without_gil([&] {
    study.target = std::make_unique<Target>(
        is_binary, std::vector(rows.data(), rows.data() + n), as_values(values), as_values(start),
        std::move(given), std::move(grouping), Dispersions{dispersions.first, dispersions.second});
    study.factors.resize(descriptions.size());
    const auto cost = static_cast<double>(descriptions.size() * as_span(terms).size());
    parallel_for(descriptions.size(), useful_workers(checked_workers(workers), cost),
                 [&](std::size_t j, unsigned) {
                   checkpoint();
                   study.factors[j] =
                       std::make_unique<Factor>(std::move(descriptions[j]), *study.target);
                 });
  });
  return held;
}

py::dict test_pairs(const HeldStudy& held, const Array<std::uint32_t>& pairs, bool with_effects,
                    unsigned workers) {
  const Study& study = held.study;
  const auto members = as_span(pairs);
  require(members.size() % 2 == 0 && all_below(members, study.factors.size()),
          "The pairs are out of range.");
  std::vector<Outcome> outcomes(members.size() / 2);
  std::vector<Effect> effects(outcomes.size());
  without_gil([&] {
    const auto cost = 25 * static_cast<double>(study.target->n_rows() * outcomes.size());
    const unsigned n_workers = useful_workers(checked_workers(workers), cost);
    PerWorker refits(n_workers, [&] { return Refit(*study.target); });
    parallel_for(outcomes.size(), n_workers, [&](std::size_t i, unsigned worker) {
      checkpoint();
      outcomes[i] =
          refits[worker].test(*study.factors[members[2 * i]], *study.factors[members[2 * i + 1]]);
      if (with_effects) effects[i] = refits[worker].effect();
    });
  });
  py::dict columns;
  const auto add = [&](const std::string& name, const auto& rows, auto field) {
    std::vector<std::remove_cvref_t<decltype(std::invoke(field, rows[0]))>> values;
    for (const auto& row : rows) values.push_back(std::invoke(field, row));
    columns[name.c_str()] = to_array(std::move(values));
  };
  const auto add_component = [&](const std::string& prefix, auto of) {
    add(prefix + "statistic", outcomes,
        [&](const Outcome& o) { return std::invoke(of, o).statistic; });
    add(prefix + "df", outcomes, [&](const Outcome& o) { return std::invoke(of, o).df; });
  };
  add("n", outcomes, &Outcome::n), add("log_pvalue", outcomes, &Outcome::log_p);
  add_component("", &Outcome::stronger), add_component("product_", &Outcome::product);
  add_component("omnibus_", &Outcome::omnibus);
  add("product_log_pvalue", outcomes, [](const Outcome& o) { return o.product.log_p; });
  add("omnibus_log_pvalue", outcomes, [](const Outcome& o) { return o.omnibus.log_p; });
  add("effect", effects, &Effect::estimate), add("effect_error", effects, &Effect::error);
  return columns;
}

py::array residuals(const HeldStudy& held, std::size_t first, std::size_t second) {
  const auto& [target, factors] = held.study;
  require(std::max(first, second) < factors.size(), "The pair is out of range.");
  return to_array(
      without_gil([&] { return Refit(*target).residuals(*factors[first], *factors[second]); }));
}

py::array score_terms(const HeldStudy& held, std::size_t first, std::size_t end, unsigned workers) {
  const Study& study = held.study;
  require(first <= end && end <= study.factors.size(), "The columns are out of range.");
  const std::size_t size = kBackgroundFunctions * study.target->n_rows();
  std::vector<float> terms((end - first) * size);
  without_gil([&] {
    const auto cost = 10 * static_cast<double>(terms.size());
    parallel_for(end - first, useful_workers(checked_workers(workers), cost),
                 [&](std::size_t j, unsigned) {
                   checkpoint();
                   write_score_terms(*study.factors[first + j], *study.target,
                                     std::span(terms).subspan(j * size, size));
                 });
  });
  return to_array(std::move(terms));
}

void inflate(HeldStudy& held, const Array<double>& inflations, double echo) {
  const auto found = as_span(inflations);
  require(found.size() == 2 * held.study.factors.size() &&
              std::ranges::all_of(found, [](double factor) { return factor >= 1; }),
          "Each column needs two factors of at least 1.");
  for (std::size_t j = 0; j < held.study.factors.size(); ++j) {
    held.study.factors[j]->product_inflation = {found[2 * j], echo};
    held.study.factors[j]->omnibus_inflation = {found[2 * j + 1], echo};
  }
}

}  // namespace

void bind_epistasis(py::module_ module) {
  module.attr("MOST_LEVELS") = kMostLevels;
  py::class_<HeldStudy>(module, "Study")
      .def(py::init(&make_study), "is_binary"_a, "rows"_a, "values"_a, "start"_a, "terms"_a,
           "groups"_a, "dispersions"_a, "columns"_a, "workers"_a)
      .def("test", test_pairs, "pairs"_a, "with_effects"_a, "workers"_a)
      .def("score_terms", score_terms, "first"_a, "end"_a, "workers"_a)
      .def("inflate", inflate, "inflations"_a, "echo"_a)
      .def("residuals", residuals, "first"_a, "second"_a)
      .def(
          "tester", [](const HeldStudy& held) { return make_tester(held.study); },
          py::keep_alive<0, 1>());
}

}  // namespace condep::bindings
