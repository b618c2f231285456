#include "bindings/bindings.hpp"

namespace condep::bindings {

void bind_interaction(py::module_) {}

}  // namespace condep::bindings
