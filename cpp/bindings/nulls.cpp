#include "bindings/bindings.hpp"

namespace condep::bindings {

void bind_nulls(py::module_) {}

}  // namespace condep::bindings
