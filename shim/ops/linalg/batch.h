// Batches of matrices, as the linear algebra operators take them.
//
// An operator loads its operands into working copies: column-major, in float64 or complex128. It
// runs a kernel on each matrix, and last narrows its results to the precision that it was given.

#ifndef WICK_SHIM_OPS_LINALG_BATCH_H_
#define WICK_SHIM_OPS_LINALG_BATCH_H_

#include "backends/aten_lite/linalg/linalg.h"
#include "shim/ops/aten.h"

typedef struct {
  const char* op;
  wick_dtype_t dtype;              // The operands'.
  wick_dtype_t working;            // Their working copies'.
  int64_t rows, columns, shorter;  // Of the first operand.
  wick_tensor_t shape;  // The sizes before the last two, which all operands broadcast to.
} wick_batch_t;

// Each checks the first operand, and starts a batch from it. Only the first takes every dtype.
wick_status_t wick_batch_of_any_dtype(const char* op, const wick_tensor_t* a, wick_batch_t* out);
wick_status_t wick_batch_of(const char* op, const wick_tensor_t* a, wick_batch_t* out);
wick_status_t wick_batch_of_squares(const char* op, const wick_tensor_t* a, wick_batch_t* out);

// Checks that `tensor` holds one vector of `count` for each matrix, with no broadcasting.
wick_status_t wick_batch_check_vectors(const wick_batch_t* batch, const char* what,
                                       const wick_tensor_t* tensor, int64_t count);

// Checks the B of A @ X = B, or of X @ A = B unless `left`, and widens the batch to take it in.
// Gives a working copy of it for each matrix of the wider batch.
wick_status_t wick_batch_join(wick_batch_t* batch, const wick_tensor_t* b, bool left,
                              wick_tensor_t** out_copy);
// A working copy with the sizes of `tensor`.
wick_status_t wick_batch_load(const wick_batch_t* batch, const wick_tensor_t* tensor,
                              wick_tensor_t** out_copy);

// Row-major zeros: for each matrix, `rank` more dimensions with these sizes.
wick_status_t wick_batch_zeros(const wick_batch_t* batch, wick_dtype_t dtype, int rank,
                               const int64_t* sizes, wick_tensor_t** out_zeros);
// Working matrices of zeros.
wick_status_t wick_batch_matrices(const wick_batch_t* batch, int64_t rows, int64_t columns,
                                  wick_tensor_t** out_zeros);
// The empty vector that stands for a result that was not asked for.
wick_status_t wick_batch_absent(const wick_batch_t* batch, wick_tensor_t** out_empty);

// How many matrices must be visited to fill `result`: none if it is empty.
size_t wick_batch_count(const wick_batch_t* batch, const wick_tensor_t* result);
// Where the part of `tensor` for matrix `index` starts. That part has `rank` dimensions.
void* wick_batch_item(const wick_batch_t* batch, const wick_tensor_t* tensor, int rank,
                      size_t index);
// These take float64 or complex128. With NULL, the matrix has no rows.
wick_matrix_t wick_batch_matrix(const wick_batch_t* batch, const wick_tensor_t* tensor,
                                size_t index);
wick_vector_t wick_batch_vector(const wick_batch_t* batch, const wick_tensor_t* tensor,
                                size_t index);

// Replaces a float64 or complex128 result by one in the operands' precision.
wick_status_t wick_batch_narrow(const wick_batch_t* batch, wick_tensor_t** result);

// A view with the last two dimensions exchanged.
wick_tensor_t wick_batch_transposed(const wick_tensor_t* tensor);

#endif  // WICK_SHIM_OPS_LINALG_BATCH_H_
