#include "numerics/blas.hpp"

#include <atomic>
#include <semaphore>

namespace condep::inline numerics {
namespace {

using Size = const int*;
using Numbers = const double*;
using Gemm = void(const char*, const char*, Size, Size, Size, Numbers, Numbers, Size, Numbers, Size,
                  Numbers, double*, Size);
using Gemv = void(const char*, Size, Size, Numbers, Numbers, Size, Numbers, Size, Numbers, double*,
                  Size);
using Syrk = void(const char*, const char*, Size, Size, Numbers, Numbers, Size, Numbers, double*,
                  Size);
std::atomic<Syrk*> syrk;
std::atomic<Gemm*> gemm;
std::atomic<Gemv*> gemv;
constexpr double kOne = 1;
constexpr int kStep = 1;

// SciPy's OpenBLAS has buffers for 64 threads.
std::counting_semaphore<64> buffers(64);
struct Buffer {
  Buffer() { buffers.acquire(); }
  ~Buffer() { buffers.release(); }
};

struct Shape {
  explicit Shape(Matrix matrix)
      : n_rows(static_cast<int>(matrix.n_rows)),
        n_columns(static_cast<int>(matrix.n_columns)),
        stride(static_cast<int>(matrix.stride)) {}
  const int n_rows, n_columns, stride;
};

void multiply(const char* operation, Matrix matrix, const double* vector, double* total) {
  const Shape own(matrix);
  if (!own.n_rows || !own.n_columns) return;
  const Buffer held;
  gemv.load()(operation, &own.n_rows, &own.n_columns, &kOne, matrix.values, &own.stride, vector,
              &kStep, &kOne, total, &kStep);
}

}  // namespace

void use_blas(void* dgemm, void* dgemv, void* dsyrk) {
  syrk = reinterpret_cast<Syrk*>(dsyrk);
  gemm = reinterpret_cast<Gemm*>(dgemm), gemv = reinterpret_cast<Gemv*>(dgemv);
}

void add_cross_product(Matrix left, Matrix right, double* total, std::size_t stride) {
  const Shape a(left), b(right), c({total, left.n_columns, right.n_columns, stride});
  if (!a.n_rows || !c.n_rows || !c.n_columns) return;
  const Buffer held;
  gemm.load()("T", "N", &c.n_rows, &c.n_columns, &a.n_rows, &kOne, left.values, &a.stride,
              right.values, &b.stride, &kOne, total, &c.stride);
}

void add_square(Matrix matrix, double* total) {
  const Shape own(matrix);
  if (!own.n_rows || !own.n_columns) return;
  const Buffer held;
  syrk.load()("U", "T", &own.n_columns, &own.n_rows, &kOne, matrix.values, &own.stride, &kOne,
              total, &own.n_columns);
}

void add_product(Matrix matrix, const double* vector, double* total) {
  multiply("N", matrix, vector, total);
}

void add_cross_product(Matrix matrix, const double* vector, double* total) {
  multiply("T", matrix, vector, total);
}

}  // namespace condep::inline numerics
