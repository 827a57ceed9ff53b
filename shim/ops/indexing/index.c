// index, index_put, and their masked forms.

#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/indexing/advanced.h"

static wick_status_t unpack(const char* op, wick_optional_tensors_t list, wick_indices_t* indices) {
  WICK_TRY(wick_indices_make(op, list.count, indices));
  for (int i = 0; i < indices->count; i++) indices->at[i] = wick_optional_at(list, i);
  return WICK_OK;
}

wick_status_t wick_aten_index_tensor(const wick_tensor_t* self, wick_optional_tensors_t indices,
                                     wick_tensor_t** out_tensor) {
  wick_indices_t unpacked;
  WICK_TRY(unpack("index", indices, &unpacked));
  return wick_op_index("index", self, &unpacked, out_tensor);
}

wick_status_t wick_aten_index_put(const wick_tensor_t* self, wick_optional_tensors_t indices,
                                  const wick_tensor_t* values, bool accumulate,
                                  wick_tensor_t** out_tensor) {
  wick_indices_t unpacked;
  WICK_TRY(unpack("index_put", indices, &unpacked));
  WICK_TRY(wick_tensor_empty(self->dtype, self->sizes, NULL, self->rank, out_tensor));
  return wick_op_index_put(*out_tensor, self, &unpacked, values, accumulate);
}

typedef struct {
  wick_tensor_t self;
  wick_tensor_t mask;
} masked_t;

static wick_status_t broadcast_with_mask(const char* op, const wick_tensor_t* self,
                                         const wick_tensor_t* mask, masked_t* out_views) {
  WICK_TRY(wick_check_operand(op, "the mask", mask, WICK_BOOL, -1));
  wick_tensor_t shape = *self;
  WICK_TRY(wick_check_broadcast(op, mask->sizes, mask->rank, &shape));
  (void)wick_view_expand(self, shape.sizes, shape.rank, &out_views->self);
  (void)wick_view_expand(mask, shape.sizes, shape.rank, &out_views->mask);
  // This refuses sizes whose elements could not be held.
  size_t bytes;
  return wick_tensor_reach(WICK_BOOL, shape.sizes, NULL, shape.rank, 0, &bytes);
}

wick_status_t wick_aten_masked_select(const wick_tensor_t* self, const wick_tensor_t* mask,
                                      wick_tensor_t** out_tensor) {
  masked_t views;
  WICK_TRY(broadcast_with_mask("masked_select", self, mask, &views));
  return wick_op_index("masked_select", &views.self, &(wick_indices_t){{&views.mask}, 1},
                       out_tensor);
}

wick_status_t wick_aten_masked_scatter(const wick_tensor_t* self, const wick_tensor_t* mask,
                                       const wick_tensor_t* source, wick_tensor_t** out_tensor) {
  const char* op = "masked_scatter";
  WICK_TRY(wick_check_operand(op, "the source", source, self->dtype, -1));
  masked_t views;
  WICK_TRY(broadcast_with_mask(op, self, mask, &views));
  WICK_TRY(wick_tensor_clone(&views.self, out_tensor));
  WICK_SCOPED wick_tensor_t* steps = NULL;
  wick_selection_t selection;
  WICK_TRY(wick_select(op, *out_tensor, &(wick_indices_t){{&views.mask}, 1}, &selection, &steps));
  const int64_t count = wick_tensor_numel(steps);
  WICK_REQUIRE(wick_tensor_numel(source) >= count,
               "%s: a source of %" PRId64 " elements; the mask picks %" PRId64, op,
               wick_tensor_numel(source), count);
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_TRY(wick_tensor_contiguous(source, &dense));
  const wick_tensor_t first = wick_view_reshape(dense, &count, 1);
  wick_lite_scatter(&selection, &first);
  return WICK_OK;
}
