#include "shim/ops/linalg/batch.h"

// Gives working copies. `out_vectors` may be NULL.
static wick_status_t decompose_hermitian(const wick_batch_t* batch, const wick_tensor_t* a,
                                         bool upper, wick_tensor_t** out_values,
                                         wick_tensor_t** out_vectors) {
  WICK_SCOPED wick_tensor_t* work = NULL;
  WICK_TRY(wick_batch_load(batch, a, &work));
  WICK_TRY(wick_batch_zeros(batch, WICK_FLOAT64, 1, &batch->rows, out_values));
  if (out_vectors) WICK_TRY(wick_batch_matrices(batch, batch->rows, batch->rows, out_vectors));
  for (size_t i = 0; i < wick_batch_count(batch, work); i++) {
    const wick_matrix_t matrix = wick_batch_matrix(batch, work, i);
    wick_matrix_mirror_lower(upper ? wick_matrix_transposed(matrix) : matrix, true);
    // LAPACK solves the smallest sizes outright, so there a NaN passes through.
    WICK_REQUIRE(matrix.rows <= 2 || isfinite(wick_matrix_peak(matrix)),
                 "%s: the matrix holds NaN or an infinity; it must be finite", batch->op);
    WICK_TRY(wick_lite_eigh(matrix, wick_batch_item(batch, *out_values, 1, i),
                            wick_batch_matrix(batch, out_vectors ? *out_vectors : NULL, i)));
  }
  return WICK_OK;
}

wick_status_t wick_aten_linalg_eigh(const wick_tensor_t* A, const char* UPLO, bool compute_v,
                                    wick_tensor_t** out_eigenvalues,
                                    wick_tensor_t** out_eigenvectors) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_squares("linalg.eigh", A, &batch));
  const bool upper = UPLO[0] == 'U' || UPLO[0] == 'u';
  WICK_REQUIRE((upper || UPLO[0] == 'L' || UPLO[0] == 'l') && !UPLO[1],
               "%s: UPLO '%s'; it must be 'L' or 'U'", batch.op, UPLO);
  WICK_TRY(
      decompose_hermitian(&batch, A, upper, out_eigenvalues, compute_v ? out_eigenvectors : NULL));
  WICK_TRY(wick_batch_narrow(&batch, out_eigenvalues));
  return compute_v ? wick_batch_narrow(&batch, out_eigenvectors)
                   : wick_batch_absent(&batch, out_eigenvectors);
}

wick_status_t wick_aten_linalg_matrix_sqrth(const wick_tensor_t* self, wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_SCOPED wick_tensor_t* values = NULL;
  WICK_SCOPED wick_tensor_t* vectors = NULL;
  WICK_TRY(wick_batch_of_squares("linalg.matrix_sqrth", self, &batch));
  WICK_TRY(decompose_hermitian(&batch, self, false, &values, &vectors));
  WICK_TRY(wick_batch_matrices(&batch, batch.rows, batch.rows, out_tensor));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_tensor); i++) {
    const wick_matrix_t v = wick_batch_matrix(&batch, vectors, i);
    const wick_matrix_t root = wick_batch_matrix(&batch, *out_tensor, i);
    double* roots = wick_batch_item(&batch, values, 1, i);
    for (size_t k = 0; k < v.rows; k++) roots[k] = roots[k] < 0 ? 0 : sqrt(roots[k]);
    wick_matrix_multiply(root, v, roots, wick_matrix_transposed(v), true);
    wick_matrix_mirror_lower(root, true);
  }
  return wick_batch_narrow(&batch, out_tensor);
}

// `out_vectors` may be NULL.
static wick_status_t decompose(const char* op, const wick_tensor_t* a, wick_tensor_t** out_values,
                               wick_tensor_t** out_vectors) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of_squares(op, a, &batch));
  wick_batch_t widened = batch;
  widened.working = WICK_COMPLEX128;
  WICK_SCOPED wick_tensor_t* work = NULL;
  WICK_TRY(wick_batch_load(&widened, a, &work));
  WICK_TRY(wick_batch_zeros(&batch, WICK_COMPLEX128, 1, &batch.rows, out_values));
  if (out_vectors) WICK_TRY(wick_batch_matrices(&widened, batch.rows, batch.rows, out_vectors));
  for (size_t i = 0; i < wick_batch_count(&batch, work); i++) {
    const wick_matrix_t matrix = wick_batch_matrix(&batch, work, i);
    WICK_REQUIRE(isfinite(wick_matrix_peak(matrix)),
                 "%s: the matrix holds NaN or an infinity; it must be finite", op);
    WICK_TRY(wick_lite_eig(matrix, batch.working == WICK_FLOAT64,
                           wick_batch_vector(&batch, *out_values, i),
                           wick_batch_matrix(&batch, out_vectors ? *out_vectors : NULL, i)));
  }
  if (out_vectors) WICK_TRY(wick_batch_narrow(&batch, out_vectors));
  return wick_batch_narrow(&batch, out_values);
}

wick_status_t wick_aten_linalg_eig(const wick_tensor_t* self, wick_tensor_t** out_eigenvalues,
                                   wick_tensor_t** out_eigenvectors) {
  return decompose("linalg.eig", self, out_eigenvalues, out_eigenvectors);
}

wick_status_t wick_aten_linalg_eigvals(const wick_tensor_t* self, wick_tensor_t** out_tensor) {
  return decompose("linalg.eigvals", self, out_tensor, NULL);
}
