#include "shim/ops/linalg/batch.h"

#include <string.h>

#include "backends/aten_lite/aten_lite.h"
#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/checks.h"
#include "shim/ops/factories/fill.h"

wick_status_t wick_batch_of_any_dtype(const char* op, const wick_tensor_t* a, wick_batch_t* out) {
  WICK_REQUIRE(a->rank >= 2, "%s: a tensor of rank %d; a matrix needs at least 2", op, a->rank);
  const int64_t rows = a->sizes[a->rank - 2], columns = a->sizes[a->rank - 1];
  if (rows >= INT32_MAX || columns >= INT32_MAX) {
    return WICK_FAIL(WICK_UNSUPPORTED, "%s: sizes %s; a matrix's must fit in 32 bits", op,
                     wick_shape_text(a).text);
  }
  const bool is_complex = wick_dtype_kind(a->dtype) == WICK_KIND_COMPLEX;
  *out = (wick_batch_t){.op = op,
                        .dtype = a->dtype,
                        .working = is_complex ? WICK_COMPLEX128 : WICK_FLOAT64,
                        .rows = rows,
                        .columns = columns,
                        .shorter = rows < columns ? rows : columns,
                        .shape = *a};
  out->shape.rank -= 2;
  return WICK_OK;
}

wick_status_t wick_batch_of(const char* op, const wick_tensor_t* a, wick_batch_t* out) {
  WICK_REQUIRE(a->dtype == WICK_FLOAT32 || a->dtype == WICK_FLOAT64 || a->dtype == WICK_COMPLEX64 ||
                   a->dtype == WICK_COMPLEX128,
               "%s: dtype %s; it must be float32, float64, complex64 or complex128", op,
               wick_dtype_name(a->dtype));
  return wick_batch_of_any_dtype(op, a, out);
}

wick_status_t wick_batch_of_squares(const char* op, const wick_tensor_t* a, wick_batch_t* out) {
  WICK_TRY(wick_batch_of(op, a, out));
  WICK_REQUIRE(out->rows == out->columns, "%s: sizes %s; the matrices must be square", op,
               wick_shape_text(a).text);
  return WICK_OK;
}

wick_status_t wick_batch_check_vectors(const wick_batch_t* batch, const char* what,
                                       const wick_tensor_t* tensor, int64_t count) {
  wick_tensor_t expected = batch->shape;
  expected.sizes[expected.rank++] = count;
  WICK_REQUIRE(wick_tensor_same_sizes(tensor, &expected), "%s: %s has sizes %s; they must be %s",
               batch->op, what, wick_shape_text(tensor).text, wick_shape_text(&expected).text);
  return WICK_OK;
}

wick_status_t wick_batch_join(wick_batch_t* batch, const wick_tensor_t* b, bool left,
                              wick_tensor_t** out_copy) {
  WICK_TRY(wick_check_operand(batch->op, "B", b, batch->dtype, -1));
  WICK_REQUIRE(b->rank >= 2 && b->sizes[b->rank - (left ? 2 : 1)] == batch->rows,
               "%s: B has sizes %s; it must hold matrices of %" PRId64 " %s", batch->op,
               wick_shape_text(b).text, batch->rows, left ? "rows" : "columns");
  WICK_TRY(wick_check_broadcast(batch->op, b->sizes, b->rank - 2, &batch->shape));
  WICK_TRY(wick_batch_matrices(batch, b->sizes[b->rank - 2], b->sizes[b->rank - 1], out_copy));
  return wick_op_copy(*out_copy, b);
}

wick_status_t wick_batch_load(const wick_batch_t* batch, const wick_tensor_t* tensor,
                              wick_tensor_t** out_copy) {
  const wick_tensor_t flipped = wick_batch_transposed(tensor);
  WICK_TRY(wick_tensor_empty(batch->working, flipped.sizes, NULL, flipped.rank, out_copy));
  wick_lite_convert(*out_copy, &flipped);
  **out_copy = wick_batch_transposed(*out_copy);
  return WICK_OK;
}

wick_status_t wick_batch_zeros(const wick_batch_t* batch, wick_dtype_t dtype, int rank,
                               const int64_t* sizes, wick_tensor_t** out_zeros) {
  int64_t all[WICK_MAX_RANK + 2];
  memcpy(all, batch->shape.sizes, sizeof batch->shape.sizes);
  for (int d = 0; d < rank; d++) all[batch->shape.rank + d] = sizes[d];
  return wick_make_zeros(dtype, all, batch->shape.rank + rank, out_zeros);
}

wick_status_t wick_batch_matrices(const wick_batch_t* batch, int64_t rows, int64_t columns,
                                  wick_tensor_t** out_zeros) {
  WICK_TRY(wick_batch_zeros(batch, batch->working, 2, (const int64_t[]){columns, rows}, out_zeros));
  **out_zeros = wick_batch_transposed(*out_zeros);
  return WICK_OK;
}

wick_status_t wick_batch_absent(const wick_batch_t* batch, wick_tensor_t** out_empty) {
  return wick_tensor_empty(batch->dtype, (const int64_t[]){0}, NULL, 1, out_empty);
}

size_t wick_batch_count(const wick_batch_t* batch, const wick_tensor_t* result) {
  return wick_tensor_numel(result) ? (size_t)wick_tensor_numel(&batch->shape) : 0;
}

void* wick_batch_item(const wick_batch_t* batch, const wick_tensor_t* tensor, int rank,
                      size_t index) {
  char* data = wick_tensor_data(tensor);
  if (wick_tensor_numel(tensor) == 0) return data;
  size_t offset = 0;
  for (int d = batch->shape.rank - 1, own = tensor->rank - rank - 1; own >= 0; d--, own--) {
    const size_t size = (size_t)batch->shape.sizes[d];
    if (tensor->sizes[own] > 1) offset += index % size * (size_t)tensor->strides[own];
    index /= size;
  }
  return data + offset * wick_dtype_bytes(tensor->dtype);
}

wick_matrix_t wick_batch_matrix(const wick_batch_t* batch, const wick_tensor_t* tensor,
                                size_t index) {
  if (!tensor) return (wick_matrix_t){0};
  const bool is_complex = tensor->dtype == WICK_COMPLEX128;
  const int64_t* sizes = tensor->sizes + tensor->rank - 2;
  const int64_t* strides = tensor->strides + tensor->rank - 2;
  return (wick_matrix_t){.data = wick_batch_item(batch, tensor, 2, index),
                         .rows = (size_t)sizes[0],
                         .columns = (size_t)sizes[1],
                         .row_step = (size_t)strides[0] << is_complex,
                         .column_step = (size_t)strides[1] << is_complex,
                         .is_complex = is_complex};
}

wick_vector_t wick_batch_vector(const wick_batch_t* batch, const wick_tensor_t* tensor,
                                size_t index) {
  const bool is_complex = tensor->dtype == WICK_COMPLEX128;
  return (wick_vector_t){.data = wick_batch_item(batch, tensor, 1, index),
                         .count = (size_t)tensor->sizes[tensor->rank - 1],
                         .step = (size_t)tensor->strides[tensor->rank - 1] << is_complex,
                         .is_complex = is_complex};
}

wick_status_t wick_batch_narrow(const wick_batch_t* batch, wick_tensor_t** result) {
  if (batch->dtype == batch->working) return WICK_OK;
  WICK_SCOPED wick_tensor_t* wide = wick_move(result);
  const wick_dtype_t real = batch->dtype == WICK_COMPLEX64 ? WICK_FLOAT32 : batch->dtype;
  const wick_dtype_t dtype = wide->dtype == WICK_COMPLEX128 ? WICK_COMPLEX64 : real;
  WICK_TRY(wick_tensor_empty(dtype, wide->sizes, wide->strides, wide->rank, result));
  wick_lite_convert(*result, wide);
  return WICK_OK;
}

wick_tensor_t wick_batch_transposed(const wick_tensor_t* tensor) {
  return wick_view_move(tensor, tensor->rank - 1, tensor->rank - 2);
}
