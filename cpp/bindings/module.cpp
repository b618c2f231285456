#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace condep::bindings;
  bind_runtime(module.def_submodule("runtime"));
  bind_tables(module.def_submodule("tables"));
  bind_encoding(module.def_submodule("encoding"));
  bind_nulls(module.def_submodule("nulls"));
  bind_interaction(module.def_submodule("interaction"));
  bind_scan(module.def_submodule("scan"));
  bind_continuous(module.def_submodule("continuous"));
}
