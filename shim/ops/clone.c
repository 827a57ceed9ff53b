#include "shim/core/copy.h"
#include "shim/ops/checks.h"

wick_status_t wick_op_clone_strided(const wick_tensor_t* source, const int64_t* strides,
                                    wick_tensor_t** out_clone) {
  *out_clone = NULL;
  WICK_TRY(wick_check_operand("clone", "the source", source, source->dtype, -1));
  WICK_TRY(wick_tensor_empty(source->dtype, source->sizes, strides, source->rank, out_clone));
  wick_tensor_copy(*out_clone, source);
  return WICK_OK;
}

// Positive if dimension `a` belongs outside `b`, and negative if inside. A stride of 0 has no say.
static int compare_dimensions(const wick_tensor_t* tensor, int a, int b) {
  const int64_t* strides = tensor->strides;
  if (strides[a] == 0 || strides[b] == 0) return 0;
  if (strides[a] != strides[b]) return strides[a] > strides[b] ? 1 : -1;
  return tensor->sizes[a] > tensor->sizes[b];
}

wick_status_t wick_op_clone(const wick_tensor_t* source, wick_tensor_t** out_clone) {
  // Innermost first. The comparison is no total order, so the sort must be by insertion, as ATen's.
  int order[WICK_MAX_RANK];
  for (int i = 0; i < source->rank; i++) {
    const int dimension = source->rank - 1 - i;
    int place = i;
    for (int other = i - 1; other >= 0; other--) {
      const int comparison = compare_dimensions(source, order[other], dimension);
      if (comparison < 0) break;
      if (comparison == 0) continue;
      order[place] = order[other];
      place = other;
    }
    order[place] = dimension;
  }
  int64_t strides[WICK_MAX_RANK];
  int64_t stride = 1;
  for (int i = 0; i < source->rank; i++) {
    strides[order[i]] = stride;
    if (source->sizes[order[i]] > 1) stride *= source->sizes[order[i]];
  }
  return wick_op_clone_strided(source, strides, out_clone);
}
