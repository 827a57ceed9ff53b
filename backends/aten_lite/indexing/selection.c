#include "backends/aten_lite/indexing/selection.h"

#include <string.h>

#include "backends/aten_lite/element.h"
#include "shim/core/rows.h"

bool wick_lite_add_steps(const wick_tensor_t* steps, const wick_tensor_t* index,
                         wick_indexed_t dimension, int64_t* out_bad_index) {
  const int64_t least = dimension.wraps ? -dimension.size : 0;
  const wick_tensor_t* tensors[] = {steps, index};
  for (wick_rows_t rows = wick_rows(2, tensors); rows.length; wick_rows_next(&rows)) {
    for (size_t i = 0; i < (size_t)rows.length; i++) {
      const void* at = rows.data[1] + i * rows.step_bytes[1];
      const int64_t value = index->dtype == WICK_INT64 ? *(const int64_t*)at : *(const int32_t*)at;
      if (value < least || value >= dimension.size) {
        *out_bad_index = value;
        return false;
      }
      int64_t* step = (int64_t*)(rows.data[0] + i * rows.step_bytes[0]);
      *step += (value < 0 ? value + dimension.size : value) * dimension.stride;
    }
  }
  return true;
}

enum { BASE, STEPS, OTHER };

static wick_rows_t walk(const wick_selection_t* selection, const wick_tensor_t* other) {
  return wick_rows(3, (const wick_tensor_t*[]){&selection->base, &selection->steps, other});
}

static inline char* selected(const wick_rows_t* rows, size_t i, size_t bytes) {
  const int64_t step = *(const int64_t*)(rows->data[STEPS] + i * rows->step_bytes[STEPS]);
  return rows->data[BASE] + i * rows->step_bytes[BASE] + (size_t)step * bytes;
}

static inline void move(void* inside, void* outside, size_t bytes, bool inwards) {
  memcpy(inwards ? inside : outside, inwards ? outside : inside, bytes);
}

static void transfer(const wick_selection_t* selection, const wick_tensor_t* other, bool inwards) {
  const size_t bytes = wick_dtype_bytes(other->dtype);
  for (wick_rows_t rows = walk(selection, other); rows.length; wick_rows_next(&rows)) {
    const size_t length = (size_t)rows.length;
    if (!rows.step_bytes[STEPS] && rows.step_bytes[BASE] == bytes &&
        rows.step_bytes[OTHER] == bytes) {
      move(selected(&rows, 0, bytes), rows.data[OTHER], length * bytes, inwards);
      continue;
    }
    for (size_t i = 0; i < length; i++) {
      char* outside = rows.data[OTHER] + i * rows.step_bytes[OTHER];
      // A constant size spares the commonest dtypes a call.
      if (bytes == 4) {
        move(selected(&rows, i, 4), outside, 4, inwards);
      } else {
        move(selected(&rows, i, bytes), outside, bytes, inwards);
      }
    }
  }
}

void wick_lite_gather(const wick_tensor_t* out, const wick_selection_t* selection) {
  transfer(selection, out, false);
}

void wick_lite_scatter(const wick_selection_t* selection, const wick_tensor_t* source) {
  transfer(selection, source, true);
}

void wick_lite_scatter_fold(const wick_selection_t* selection, const wick_tensor_t* source,
                            wick_reduction_t reduction) {
  const size_t bytes = wick_dtype_bytes(source->dtype);
  const bool adds_floats = source->dtype == WICK_FLOAT32 &&
                           (reduction == WICK_REDUCE_SUM || reduction == WICK_REDUCE_MEAN);
  for (wick_rows_t rows = walk(selection, source); rows.length; wick_rows_next(&rows)) {
    for (size_t i = 0; i < (size_t)rows.length; i++) {
      void* total = selected(&rows, i, bytes);
      const void* value = rows.data[OTHER] + i * rows.step_bytes[OTHER];
      if (adds_floats) {
        *(float*)total += *(const float*)value;
      } else {
        wick_lite_fold(reduction, source->dtype, total, value);
      }
    }
  }
}

static bool is_nonzero(wick_dtype_t dtype, const char* address) {
  if (dtype == WICK_BOOL) return *address != 0;
  const wick_element_t element = wick_element_load(dtype, address);
  return element.real != 0.0 || element.imaginary != 0.0;
}

int64_t wick_lite_find_nonzero(const wick_tensor_t* in, int64_t* positions, int64_t room) {
  int64_t count = 0;
  int64_t position = 0;
  for (wick_rows_t rows = wick_rows(1, &in); rows.length; wick_rows_next(&rows)) {
    for (int64_t i = 0; i < rows.length; i++, position++) {
      if (!is_nonzero(in->dtype, rows.data[0] + (size_t)i * rows.step_bytes[0])) continue;
      if (count < room) positions[count] = position;
      count++;
    }
  }
  return count;
}
