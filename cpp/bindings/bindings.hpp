#pragma once
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <vector>

#include "runtime/parallel.hpp"

namespace condep::bindings {

namespace py = pybind11;

inline constexpr int kAligned = 0x100;  // NPY_ARRAY_ALIGNED, for which pybind11 has no public name.

// An argument that is converted, if need be, to contiguous, aligned, native values.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast | kAligned>;

template <class T>
std::span<const T> as_span(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

// Hands a vector's memory to NumPy without a copy.
template <class T>
py::array_t<T> to_array(std::vector<T>&& values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  const auto* held = owned.release();
  return py::array_t<T>(static_cast<py::ssize_t>(held->size()), held->data(), owner);
}

// While one of these lives, the GIL is released and Ctrl-C stops the kernel at a checkpoint.
class KernelScope {
  static void poll() {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
  py::gil_scoped_release released_;
  InterruptScope interrupts_{poll};
};

template <class Kernel>
auto without_gil(const Kernel& kernel) {
  const KernelScope scope;
  return kernel();
}

// Each family of kernels fills its own submodule, which has a stub in python/condep/_core.
void bind_runtime(py::module_ module);
void bind_tables(py::module_ module);
void bind_encoding(py::module_ module);
void bind_nulls(py::module_ module);
void bind_interaction(py::module_ module);
void bind_scan(py::module_ module);
void bind_continuous(py::module_ module);

}  // namespace condep::bindings
