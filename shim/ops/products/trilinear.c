// The product of three tensors, summed over some dimensions. It is what nn.Bilinear calls.

#include "backends/aten_lite/products/products.h"
#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"
#include "shim/ops/factories/fill.h"

static const char op[] = "_trilinear";

static wick_status_t mark(wick_ints_t dimensions, int rank, bool* marked) {
  int listed[WICK_MAX_RANK];
  WICK_TRY(wick_check_distinct_dimensions(op, dimensions, rank, listed));
  for (int64_t i = 0; i < dimensions.count; i++) marked[listed[i]] = true;
  return WICK_OK;
}

// Puts in the `added` dimensions, and widens `shape` to take the factor.
static wick_status_t line_up(const wick_tensor_t* factor, wick_ints_t added, int rank,
                             wick_tensor_t* shape, wick_tensor_t* out_view) {
  WICK_REQUIRE(added.count == rank - factor->rank,
               "%s: rank %d with %" PRId64 " more dimensions; the first factor comes to %d", op,
               factor->rank, added.count, rank);
  bool is_added[WICK_MAX_RANK] = {false};
  WICK_TRY(mark(added, rank, is_added));
  *out_view = *factor;
  for (int d = 0; d < rank; d++) {
    if (is_added[d]) *out_view = wick_view_unsqueeze(out_view, d);
  }
  return wick_check_broadcast(op, out_view->sizes, rank, shape);
}

// `views` broadcast to `shape`.
static wick_status_t contract(wick_tensor_t* views, wick_tensor_t shape, wick_ints_t summed,
                              wick_tensor_t** out_sums) {
  bool is_summed[WICK_MAX_RANK] = {false};
  WICK_TRY(mark(summed, shape.rank, is_summed));
  size_t bytes = 0;  // The call refuses a count of products that overflows.
  WICK_TRY(wick_tensor_reach(WICK_UINT8, shape.sizes, NULL, shape.rank, 0, &bytes));
  for (int i = 0; i < 3; i++) (void)wick_view_expand(&views[i], shape.sizes, shape.rank, &views[i]);

  // The summed dimensions go last, so that the terms of each sum are consecutive.
  int kept = shape.rank;
  int64_t terms = 1;
  for (int d = shape.rank - 1; d >= 0; d--) {
    if (!is_summed[d]) continue;
    kept--;
    terms *= shape.sizes[d];
    for (int i = 0; i < 3; i++) views[i] = wick_view_move(&views[i], d, kept);
  }
  WICK_TRY(wick_make_zeros(views[0].dtype, views[0].sizes, kept, out_sums));
  wick_lite_sum_of_triples((const wick_tensor_t*[]){&views[0], &views[1], &views[2]}, terms,
                           *out_sums);
  return WICK_OK;
}

wick_status_t wick_aten_trilinear(const wick_tensor_t* i1, const wick_tensor_t* i2,
                                  const wick_tensor_t* i3, wick_ints_t expand1, wick_ints_t expand2,
                                  wick_ints_t expand3, wick_ints_t sumdim, int64_t unroll_dim,
                                  wick_tensor_t** out_tensor) {
  if (expand1.count > WICK_MAX_RANK - i1->rank) {
    return WICK_FAIL(WICK_UNSUPPORTED, "%s: too many dimensions; Wick stops at %d", op,
                     WICK_MAX_RANK);
  }
  const int rank = i1->rank + (int)expand1.count;
  WICK_REQUIRE(unroll_dim >= 0 && unroll_dim < rank,
               "%s: unroll_dim %" PRId64 "; it must be from 0 to %d", op, unroll_dim, rank - 1);
  WICK_REQUIRE(i1->dtype != WICK_BOOL, "%s: dtype bool; it must be a number", op);
  WICK_TRY(wick_check_operand(op, "the second factor", i2, i1->dtype, -1));
  WICK_TRY(wick_check_operand(op, "the third factor", i3, i1->dtype, -1));

  const wick_dtype_t compute = wick_lite_compute_dtype(i1->dtype);
  WICK_SCOPED wick_tensor_t* first = NULL;
  WICK_SCOPED wick_tensor_t* second = NULL;
  WICK_SCOPED wick_tensor_t* third = NULL;
  WICK_SCOPED wick_tensor_t* sums = NULL;
  WICK_TRY(wick_op_dense(i1, compute, &first));
  WICK_TRY(wick_op_dense(i2, compute, &second));
  WICK_TRY(wick_op_dense(i3, compute, &third));
  wick_tensor_t shape = {0};
  wick_tensor_t views[3];
  WICK_TRY(line_up(first, expand1, rank, &shape, &views[0]));
  WICK_TRY(line_up(second, expand2, rank, &shape, &views[1]));
  WICK_TRY(line_up(third, expand3, rank, &shape, &views[2]));
  WICK_TRY(contract(views, shape, sumdim, &sums));
  return wick_op_dense(sums, i1->dtype, out_tensor);
}
