#include "shim/core/rows.h"

wick_rows_t wick_rows(int operands, const wick_tensor_t* const* tensors) {
  wick_rows_t rows = {.operands = operands};
  if (wick_tensor_numel(tensors[0]) == 0) return rows;
  rows.length = 1;
  for (int i = 0; i < operands; i++) rows.data[i] = wick_tensor_data(tensors[i]);

  for (int d = tensors[0]->rank - 1; d >= 0; d--) {
    const int64_t size = tensors[0]->sizes[d];
    if (size == 1) continue;
    // A dimension joins the row if, in every operand, it carries on where the row ends.
    bool joins = rows.outer_rank == 0;
    for (int i = 0; i < operands; i++) {
      const size_t step = (size_t)tensors[i]->strides[d] * wick_dtype_bytes(tensors[i]->dtype);
      if (rows.length == 1) rows.step_bytes[i] = step;
      joins &= step == rows.step_bytes[i] * (size_t)rows.length;
      rows.outer[rows.outer_rank].step_bytes[i] = step;
    }
    if (joins) {
      rows.length *= size;
    } else {
      rows.outer[rows.outer_rank++].size = size;
    }
  }
  return rows;
}

void wick_rows_next(wick_rows_t* rows) {
  for (int d = 0; d < rows->outer_rank; d++) {
    const int64_t index = rows->outer[d].index;
    if (index + 1 < rows->outer[d].size) {
      rows->outer[d].index++;
      for (int i = 0; i < rows->operands; i++) rows->data[i] += rows->outer[d].step_bytes[i];
      return;
    }
    rows->outer[d].index = 0;
    for (int i = 0; i < rows->operands; i++) {
      rows->data[i] -= rows->outer[d].step_bytes[i] * (size_t)index;
    }
  }
  rows->length = 0;
}
