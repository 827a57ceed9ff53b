// The singular value decomposition, and the pseudoinverse and polar form that come from it.

#include <float.h>

#include "shim/ops/checks.h"
#include "shim/ops/linalg/batch.h"

// A = left @ diag(values) @ right^T, all as working copies.
typedef struct {
  wick_tensor_t *left, *values, *right;
} svd_t;

static void release_svd(svd_t* svd) {
  wick_tensor_release(svd->left);
  wick_tensor_release(svd->values);
  wick_tensor_release(svd->right);
}
#define SCOPED_SVD __attribute__((cleanup(release_svd)))

typedef struct {
  enum { NO_VECTORS, THIN_VECTORS, FULL_VECTORS } vectors;
  bool hermitian;    // Only the lower triangle is read.
  bool finite_only;  // Otherwise an infinity gives NaN. A NaN is always refused.
} options_t;

static wick_status_t decompose(const wick_batch_t* batch, const wick_tensor_t* a, options_t options,
                               svd_t* svd) {
  const int64_t m = batch->rows, n = batch->columns, k = batch->shorter;
  const wick_tensor_t tall = m < n ? wick_batch_transposed(a) : *a;
  WICK_SCOPED wick_tensor_t* work = NULL;
  WICK_TRY(wick_batch_load(batch, &tall, &work));
  WICK_TRY(wick_batch_zeros(batch, WICK_FLOAT64, 1, &k, &svd->values));
  if (options.vectors != NO_VECTORS) {
    WICK_TRY(wick_batch_matrices(batch, m, options.vectors == FULL_VECTORS ? m : k, &svd->left));
    WICK_TRY(wick_batch_matrices(batch, n, options.vectors == FULL_VECTORS ? n : k, &svd->right));
  }
  const wick_tensor_t* longer = m < n ? svd->right : svd->left;
  const wick_tensor_t* shorter = m < n ? svd->left : svd->right;
  for (size_t i = 0; i < wick_batch_count(batch, longer ? longer : work); i++) {
    const wick_matrix_t matrix = wick_batch_matrix(batch, work, i);
    if (k == 0) {
      wick_vector_fill(wick_matrix_diagonal(wick_batch_matrix(batch, longer, i)), 1);
      continue;
    }
    if (options.hermitian) wick_matrix_mirror_lower(matrix, true);
    const double peak = wick_matrix_peak(matrix);
    WICK_REQUIRE(!isnan(peak), "%s: the matrix holds NaN; it must be finite", batch->op);
    if (options.finite_only && isinf(peak)) {
      return WICK_FAIL(WICK_UNSUPPORTED, "%s: the matrix holds an infinity; it must be finite",
                       batch->op);
    }
    WICK_TRY(wick_lite_svd(matrix, wick_batch_matrix(batch, longer, i),
                           wick_batch_item(batch, svd->values, 1, i),
                           wick_batch_matrix(batch, shorter, i)));
  }
  return WICK_OK;
}

wick_status_t wick_aten_linalg_svd(const wick_tensor_t* A, bool full_matrices, bool compute_uv,
                                   const char* driver, wick_tensor_t** out_U, wick_tensor_t** out_S,
                                   wick_tensor_t** out_Vh) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of("linalg.svd", A, &batch));
  WICK_REQUIRE(!driver, "%s: driver '%s'; only CUDA has a choice of driver", batch.op, driver);
  options_t options = {.vectors = NO_VECTORS};
  if (compute_uv) options.vectors = full_matrices ? FULL_VECTORS : THIN_VECTORS;
  SCOPED_SVD svd_t svd = {0};
  WICK_TRY(decompose(&batch, A, options, &svd));
  *out_S = wick_move(&svd.values);
  WICK_TRY(wick_batch_narrow(&batch, out_S));
  if (!compute_uv) {
    WICK_TRY(wick_batch_absent(&batch, out_U));
    return wick_batch_absent(&batch, out_Vh);
  }
  *svd.right = wick_batch_transposed(svd.right);
  *out_U = wick_move(&svd.left);
  *out_Vh = wick_move(&svd.right);
  WICK_TRY(wick_batch_narrow(&batch, out_U));
  return wick_batch_narrow(&batch, out_Vh);
}

// Widens the batch to take in one tolerance for each matrix. `tolerance` may be NULL.
static wick_status_t join_tolerance(wick_batch_t* batch, const wick_tensor_t* tolerance,
                                    wick_tensor_t** out_dense) {
  if (!tolerance) return WICK_OK;
  WICK_REQUIRE(wick_dtype_kind(tolerance->dtype) != WICK_KIND_COMPLEX,
               "%s: a tolerance of dtype %s; it must be real", batch->op,
               wick_dtype_name(tolerance->dtype));
  WICK_TRY(wick_check_broadcast(batch->op, tolerance->sizes, tolerance->rank, &batch->shape));
  return wick_op_dense(tolerance, WICK_FLOAT64, out_dense);
}

static double tolerance_at(const wick_batch_t* batch, const wick_tensor_t* tolerance, size_t index,
                           double otherwise) {
  return tolerance ? *(const double*)wick_batch_item(batch, tolerance, 0, index) : otherwise;
}

wick_status_t wick_aten_linalg_pinv_atol_rtol_tensor(const wick_tensor_t* self,
                                                     const wick_tensor_t* atol,
                                                     const wick_tensor_t* rtol, bool hermitian,
                                                     wick_tensor_t** out_tensor) {
  wick_batch_t batch;
  WICK_TRY((hermitian ? wick_batch_of_squares : wick_batch_of)("linalg.pinv", self, &batch));
  SCOPED_SVD svd_t svd = {0};
  WICK_TRY(decompose(&batch, self, (options_t){THIN_VECTORS, hermitian, true}, &svd));
  WICK_SCOPED wick_tensor_t* absolute = NULL;
  WICK_SCOPED wick_tensor_t* relative = NULL;
  if (wick_tensor_numel(self)) {
    WICK_TRY(join_tolerance(&batch, atol, &absolute));
    WICK_TRY(join_tolerance(&batch, rtol, &relative));
  }
  WICK_TRY(wick_batch_matrices(&batch, batch.columns, batch.rows, out_tensor));
  WICK_SCOPED_BLOCK double* reciprocals =
      wick_block_allocate((uint64_t)batch.shorter, sizeof(double));
  if (!reciprocals) return WICK_OUT_OF_MEMORY;

  const double rounding = (batch.dtype == batch.working ? DBL_EPSILON : FLT_EPSILON) *
                          (double)(batch.rows + batch.columns - batch.shorter);
  for (size_t i = 0; i < wick_batch_count(&batch, *out_tensor); i++) {
    const double* values = wick_batch_item(&batch, svd.values, 1, i);
    const double least = tolerance_at(&batch, absolute, i, 0);
    const double share = tolerance_at(&batch, relative, i, least > 0 ? 0 : rounding);
    for (size_t k = 0; k < (size_t)batch.shorter; k++) {
      reciprocals[k] = values[k] > least && values[k] > share * values[0] ? 1 / values[k] : 0;
    }
    const wick_matrix_t inverse = wick_batch_matrix(&batch, *out_tensor, i);
    wick_matrix_multiply(inverse, wick_batch_matrix(&batch, svd.right, i), reciprocals,
                         wick_matrix_transposed(wick_batch_matrix(&batch, svd.left, i)), false);
    wick_matrix_conjugate(inverse);
  }
  return wick_batch_narrow(&batch, out_tensor);
}

wick_status_t wick_aten_linalg_polar(const wick_tensor_t* A, wick_tensor_t** out_U,
                                     wick_tensor_t** out_H) {
  wick_batch_t batch;
  WICK_TRY(wick_batch_of("linalg.polar", A, &batch));
  WICK_REQUIRE(batch.rows >= batch.columns, "%s: sizes %s; it needs rows >= columns", batch.op,
               wick_shape_text(A).text);
  SCOPED_SVD svd_t svd = {0};
  WICK_TRY(decompose(&batch, A, (options_t){.vectors = THIN_VECTORS, .finite_only = true}, &svd));
  WICK_TRY(wick_batch_matrices(&batch, batch.rows, batch.columns, out_U));
  WICK_TRY(wick_batch_matrices(&batch, batch.columns, batch.columns, out_H));
  for (size_t i = 0; i < wick_batch_count(&batch, *out_U); i++) {
    const wick_matrix_t right = wick_batch_matrix(&batch, svd.right, i);
    const wick_matrix_t vh = wick_matrix_transposed(right),
                        h = wick_batch_matrix(&batch, *out_H, i);
    wick_matrix_multiply(wick_batch_matrix(&batch, *out_U, i),
                         wick_batch_matrix(&batch, svd.left, i), NULL, vh, false);
    wick_matrix_multiply(h, right, wick_batch_item(&batch, svd.values, 1, i), vh, true);
    wick_matrix_conjugate(h);
    wick_matrix_mirror_lower(h, true);
  }
  WICK_TRY(wick_batch_narrow(&batch, out_U));
  return wick_batch_narrow(&batch, out_H);
}
