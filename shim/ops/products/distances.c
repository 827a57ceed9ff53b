#include "backends/aten_lite/products/products.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"

// A dense copy of `points` with its batch broadcast to that of `result`.
static wick_status_t spread(const wick_tensor_t* points, const wick_tensor_t* result,
                            wick_tensor_t** out_points) {
  wick_tensor_t shape = *result;
  shape.sizes[shape.rank - 2] = points->sizes[points->rank - 2];
  shape.sizes[shape.rank - 1] = points->sizes[points->rank - 1];
  WICK_TRY(wick_tensor_empty(result->dtype, shape.sizes, NULL, shape.rank, out_points));
  return wick_op_copy(*out_points, points);
}

static wick_tensor_t with_one_batch(const wick_tensor_t* dense, int64_t batch) {
  const int64_t* last = dense->sizes + dense->rank - 2;
  return wick_view_reshape(dense, (const int64_t[]){batch, last[0], last[1]}, 3);
}

// The mode says whether ATen may go by way of a matrix product, which changes only its rounding.
wick_status_t wick_aten_cdist_forward(const wick_tensor_t* x1, const wick_tensor_t* x2, double p,
                                      const int64_t* compute_mode, wick_tensor_t** out_tensor) {
  static const char op[] = "cdist";
  WICK_TRY(wick_check_floating(op, x1));
  WICK_TRY(wick_check_operand(op, "the second input", x2, x1->dtype, -1));
  WICK_REQUIRE(x1->rank >= 2 && x2->rank >= 2 && x1->sizes[x1->rank - 1] == x2->sizes[x2->rank - 1],
               "%s: sizes %s and %s; both must hold matrices with the same number of columns", op,
               wick_shape_text(x1).text, wick_shape_text(x2).text);
  WICK_REQUIRE(p >= 0.0, "%s: p is %g; it must not be negative", op, p);
  WICK_REQUIRE(!compute_mode || (*compute_mode >= 0 && *compute_mode <= 2),
               "%s: mode %" PRId64 "; it must be 0, 1 or 2", op, *compute_mode);
  wick_tensor_t shape = {0};
  WICK_TRY(wick_check_broadcast(op, x1->sizes, x1->rank - 2, &shape));
  WICK_TRY(wick_check_broadcast(op, x2->sizes, x2->rank - 2, &shape));
  const int64_t m = shape.sizes[shape.rank++] = x1->sizes[x1->rank - 2];
  const int64_t n = shape.sizes[shape.rank++] = x2->sizes[x2->rank - 2];

  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_SCOPED wick_tensor_t* left = NULL;
  WICK_SCOPED wick_tensor_t* right = NULL;
  WICK_TRY(wick_tensor_empty(wick_lite_compute_dtype(x1->dtype), shape.sizes, NULL, shape.rank,
                             &result));
  if (wick_tensor_numel(result) > 0) {
    WICK_TRY(spread(x1, result, &left));
    WICK_TRY(spread(x2, result, &right));
    const int64_t batch = wick_tensor_numel(result) / m / n;
    const wick_tensor_t a = with_one_batch(left, batch);
    const wick_tensor_t b = with_one_batch(right, batch);
    wick_lite_cross_distances(&a, &b, p, result);
  }
  return wick_op_dense(result, x1->dtype, out_tensor);
}

wick_status_t wick_aten_pdist_forward(const wick_tensor_t* self, double p,
                                      wick_tensor_t** out_tensor) {
  static const char op[] = "pdist";
  WICK_TRY(wick_check_floating(op, self));
  WICK_TRY(wick_check_operand(op, "the input", self, self->dtype, 2));
  WICK_REQUIRE(p >= 0.0, "%s: p is %g; it must not be negative", op, p);
  int64_t pairs = 0;
  if (__builtin_mul_overflow(self->sizes[0], self->sizes[0] - 1, &pairs)) pairs = INT64_MAX;
  pairs /= 2;
  const wick_dtype_t compute = wick_lite_compute_dtype(self->dtype);
  WICK_SCOPED wick_tensor_t* rows = NULL;
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(wick_tensor_empty(compute, &pairs, NULL, 1, &result));
  WICK_TRY(wick_op_dense(self, compute, &rows));
  wick_lite_pair_distances(rows, p, result);
  return wick_op_dense(result, self->dtype, out_tensor);
}
