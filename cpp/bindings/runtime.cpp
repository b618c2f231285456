#include <cstdlib>

#include "bindings/bindings.hpp"
#include "runtime/isa.hpp"

namespace condep::bindings {

void bind_runtime(py::module_ module) {
  if (const char* name = std::getenv("CONDEP_ISA"); name && *name) select_isa(name);
  module.def("supported_isas", supported_isas);
  module.def("active_isa", active_isa_name);
  module.def("select_isa", select_isa);
}

}  // namespace condep::bindings
