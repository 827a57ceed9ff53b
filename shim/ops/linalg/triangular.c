#include "shim/ops/linalg/batch.h"

static wick_status_t solve(wick_batch_t* batch, const wick_tensor_t* a, wick_triangle_t triangle,
                           const wick_tensor_t* b, bool left, wick_tensor_t** out_x) {
  WICK_SCOPED wick_tensor_t* triangles = NULL;
  WICK_TRY(wick_batch_join(batch, b, left, out_x));
  WICK_TRY(wick_batch_load(batch, a, &triangles));
  // X @ A = B is A^T @ X^T = B^T.
  triangle.transpose = triangle.transpose == left;
  const wick_tensor_t x = left ? **out_x : wick_batch_transposed(*out_x);
  for (size_t i = 0; i < wick_batch_count(batch, &x); i++) {
    wick_lite_solve_triangular(wick_batch_matrix(batch, triangles, i), triangle,
                               wick_batch_matrix(batch, &x, i));
  }
  return wick_batch_narrow(batch, out_x);
}

wick_status_t wick_aten_linalg_solve_triangular(const wick_tensor_t* self, const wick_tensor_t* B,
                                                bool upper, bool left, bool unitriangular,
                                                wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_squares("linalg.solve_triangular", self, &batch));
  // Alone among PyTorch's solvers, this one converts B.
  WICK_SCOPED wick_tensor_t* converted = NULL;
  if (B->dtype != self->dtype) WICK_TRY(wick_op_dense(B, self->dtype, &converted));
  const wick_triangle_t triangle = {.upper = upper, .unit_diagonal = unitriangular};
  return solve(&batch, self, triangle, converted ? converted : B, left, out_tensor);
}

wick_status_t wick_aten_triangular_solve(const wick_tensor_t* self, const wick_tensor_t* A,
                                         bool upper, bool transpose, bool unitriangular,
                                         wick_tensor_t** out_solution,
                                         wick_tensor_t** out_cloned_coefficient) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_squares("triangular_solve", A, &batch));
  const wick_triangle_t triangle = {
      .upper = upper, .unit_diagonal = unitriangular, .transpose = transpose};
  WICK_TRY(solve(&batch, A, triangle, self, true, out_solution));
  WICK_TRY(wick_batch_join(&batch, A, true, out_cloned_coefficient));
  return wick_batch_narrow(&batch, out_cloned_coefficient);
}
