// An array of float32 or of float64. A kernel that works in double serves both with one body.

#ifndef WICK_BACKENDS_ATEN_LITE_FLOATS_H_
#define WICK_BACKENDS_ATEN_LITE_FLOATS_H_

#include "shim/core/tensor.h"

typedef struct {
  void* data;
  bool wide;
} wick_floats_t;

static inline wick_floats_t wick_floats(const wick_tensor_t* tensor) {
  return (wick_floats_t){wick_tensor_data(tensor), tensor->dtype == WICK_FLOAT64};
}

static inline double wick_floats_get(wick_floats_t floats, int64_t index) {
  return floats.wide ? ((const double*)floats.data)[index] : ((const float*)floats.data)[index];
}

static inline void wick_floats_set(wick_floats_t floats, int64_t index, double value) {
  if (floats.wide) {
    ((double*)floats.data)[index] = value;
  } else {
    ((float*)floats.data)[index] = (float)value;
  }
}

// Rounds to the array's precision, for a step whose rounding decides which element is read.
static inline double wick_floats_round(wick_floats_t floats, double value) {
  return floats.wide ? value : (float)value;
}

#endif  // WICK_BACKENDS_ATEN_LITE_FLOATS_H_
