// Products of long matrices, by a BLAS that the host supplies. Matrices are stored by column.
// The host must keep that BLAS on one thread, or sums would round by the number of its threads.
#pragma once
#include <cstddef>

namespace condep::inline numerics {

// Call it before any product. The arguments are Fortran's routines, with 32-bit integers.
void use_blas(void* dgemm, void* dgemv, void* dsyrk);

struct Matrix {
  const double* values;
  std::size_t n_rows, n_columns;
  std::size_t stride = n_rows;  // From one column to the next.
};

// Adds leftᵀ × right to the matrix at `total`, which has this stride.
void add_cross_product(Matrix left, Matrix right, double* total, std::size_t stride);
// Adds matrixᵀ × matrix to the upper triangle of a square matrix.
void add_square(Matrix matrix, double* total);
// Adds matrix × vector, or matrixᵀ × vector, to the total.
void add_product(Matrix matrix, const double* vector, double* total);
void add_cross_product(Matrix matrix, const double* vector, double* total);

}  // namespace condep::inline numerics
