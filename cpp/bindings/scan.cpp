#include "bindings/bindings.hpp"

namespace condep::bindings {

void bind_scan(py::module_) {}

}  // namespace condep::bindings
