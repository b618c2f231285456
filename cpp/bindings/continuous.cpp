#include "bindings/bindings.hpp"

namespace condep::bindings {

void bind_continuous(py::module_) {}

}  // namespace condep::bindings
