// Products of groups of unequal sizes, as in a mixture of experts. An operand of rank 3 has a
// matrix for each group. One of rank 2 is cut into groups that end at the offsets.

#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"

static const char op[] = "_grouped_mm";

static wick_status_t check_operands(const wick_tensor_t* a, const wick_tensor_t* b,
                                    const wick_tensor_t* offsets) {
  WICK_TRY(wick_check_floating(op, a));
  WICK_TRY(wick_check_operand(op, "the second operand", b, a->dtype, -1));
  WICK_REQUIRE(a->rank >= 2 && a->rank <= 3 && b->rank >= 2 && b->rank <= 3,
               "%s: ranks %d and %d; each must be 2 or 3", op, a->rank, b->rank);
  const bool both_cut = a->rank == 2 && b->rank == 2;
  WICK_REQUIRE(both_cut || a->sizes[a->rank - 1] == b->sizes[b->rank - 2],
               "%s: sizes %s and %s cannot be multiplied", op, wick_shape_text(a).text,
               wick_shape_text(b).text);
  WICK_REQUIRE((offsets != NULL) == (a->rank == 2 || b->rank == 2),
               "%s: ranks %d and %d; there must be offsets exactly when one is 2", op, a->rank,
               b->rank);
  if (!offsets) return WICK_OK;
  WICK_TRY(wick_check_operand(op, "the offsets", offsets, WICK_INT32, 1));
  const int64_t matrices = (a->rank == 3 ? a : b)->sizes[0];
  WICK_REQUIRE(both_cut || offsets->sizes[0] == matrices,
               "%s: %" PRId64 " offsets; there are %" PRId64 " matrices", op, offsets->sizes[0],
               matrices);
  return WICK_OK;
}

// ATen pads each row to 16 bytes. What no group covers is zeros.
static wick_status_t make_result(const wick_tensor_t* a, const wick_tensor_t* b, int64_t groups,
                                 wick_tensor_t** out_result) {
  const int first = a->rank == b->rank ? 0 : 1;
  const int64_t sizes[] = {groups, a->sizes[a->rank - 2], b->sizes[b->rank - 1]};
  const uint64_t unit = 16 / wick_dtype_bytes(a->dtype);
  const int64_t row = (int64_t)(((uint64_t)sizes[2] + unit - 1) / unit * unit);
  int64_t strides[] = {0, row, 1};
  if (row < 0 || __builtin_mul_overflow(row, sizes[1], &strides[0])) {
    return WICK_FAIL(WICK_OUT_OF_MEMORY, "%s: the result does not fit in the address space", op);
  }
  WICK_TRY(wick_tensor_empty(a->dtype, sizes + first, strides + first, 3 - first, out_result));
  wick_tensor_zero(*out_result);
  return WICK_OK;
}

// A group's matrix. Like a slice, a cut stops at the end of its dimension.
static wick_tensor_t part(const wick_tensor_t* tensor, int64_t group, int dimension, int64_t start,
                          int64_t end) {
  if (tensor->rank == 3) return wick_view_select(tensor, 0, group);
  const int64_t size = tensor->sizes[dimension];
  wick_tensor_t view = *tensor;
  view.sizes[dimension] = start >= size ? 0 : (end < size ? end : size) - start;
  if (wick_tensor_numel(&view) > 0) view.offset += start * view.strides[dimension];
  return view;
}

wick_status_t wick_aten_grouped_mm(const wick_tensor_t* self, const wick_tensor_t* mat2,
                                   const wick_tensor_t* offs, const wick_tensor_t* bias,
                                   const int32_t* out_dtype, wick_tensor_t** out_tensor) {
  WICK_TRY(check_operands(self, mat2, offs));
  WICK_REQUIRE(!bias, "%s: a bias was given; this operator takes none", op);
  WICK_REQUIRE(!out_dtype || *out_dtype == self->dtype, "%s: the result's dtype must be %s", op,
               wick_dtype_name(self->dtype));
  const int64_t groups = (offs ? offs : self)->sizes[0];
  WICK_TRY(make_result(self, mat2, groups, out_tensor));
  if (!offs) return wick_op_matmul(op, 3, *out_tensor, NULL, self, mat2, 0.0, 1.0);
  if (wick_tensor_numel(*out_tensor) == 0) return WICK_OK;

  WICK_SCOPED wick_tensor_t* offsets = NULL;
  WICK_TRY(wick_tensor_contiguous(offs, &offsets));
  const int32_t* ends = wick_tensor_data(offsets);
  for (int64_t group = 0, start = 0; group < groups; start = ends[group++]) {
    const int64_t end = ends[group];
    if (end < start) {
      return WICK_FAIL(WICK_UNSUPPORTED,
                       "%s: offset %" PRId64 " after %" PRId64 "; Wick needs them in order", op,
                       end, start);
    }
    const wick_tensor_t a = part(self, group, mat2->rank == 2, start, end);
    const wick_tensor_t b = part(mat2, group, self->rank == 3, start, end);
    const wick_tensor_t out = part(*out_tensor, group, self->rank == 3, start, end);
    WICK_TRY(wick_op_matmul(op, 2, &out, NULL, &a, &b, 0.0, 1.0));
  }
  return WICK_OK;
}
