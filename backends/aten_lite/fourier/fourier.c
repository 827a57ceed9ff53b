#include "backends/aten_lite/fourier/fourier.h"

#include "backends/aten_lite/fourier/plan.h"
#include "shim/core/rows.h"
#include "shim/core/view.h"

// How a tensor's lines lie in memory.
typedef struct {
  size_t count;
  size_t step_bytes;
  bool is_complex;
  bool is_double;
} layout_t;

static layout_t layout_of(const wick_tensor_t* tensor, int dimension, int64_t count) {
  return (layout_t){
      .count = (size_t)count,
      .step_bytes = (size_t)tensor->strides[dimension] * wick_dtype_bytes(tensor->dtype),
      .is_complex = wick_dtype_kind(tensor->dtype) == WICK_KIND_COMPLEX,
      .is_double = wick_dtype_alignment(tensor->dtype) == sizeof(double),
  };
}

static void load(layout_t layout, const char* data, wick_term_t factors, wick_term_t* terms) {
  for (size_t k = 0; k < layout.count; k++) {
    const void* address = data + k * layout.step_bytes;
    const double* doubles = address;
    const float* floats = address;
    wick_term_t term = {layout.is_double ? doubles[0] : floats[0], 0};
    if (layout.is_complex) term[1] = layout.is_double ? doubles[1] : floats[1];
    terms[k] = term * factors;
  }
}

static void store(layout_t layout, char* data, wick_term_t factors, const wick_term_t* terms) {
  for (size_t k = 0; k < layout.count; k++) {
    void* address = data + k * layout.step_bytes;
    double* doubles = address;
    float* floats = address;
    // Adding 0 clears the sign that conjugation gives a zero, which angle() would show.
    const wick_term_t term = terms[k] * factors + 0.0;
    if (layout.is_double) {
      doubles[0] = term[0];
      if (layout.is_complex) doubles[1] = term[1];
    } else {
      floats[0] = (float)term[0];
      if (layout.is_complex) floats[1] = (float)term[1];
    }
  }
}

// Makes the terms exactly the spectrum of a real line, going by their first half.
static void mirror(wick_term_t* terms, size_t length, size_t count) {
  terms[0][1] = 0;
  if (length % 2 == 0) terms[length / 2][1] = 0;
  for (size_t k = length / 2 + 1; k < count; k++) terms[k] = wick_term_conjugate(terms[length - k]);
}

wick_status_t wick_lite_fourier(const wick_tensor_t* input, const wick_tensor_t* out, int dimension,
                                int64_t length, bool forward, double scale) {
  wick_fourier_plan_t plan;
  WICK_TRY(wick_fourier_plan(length, &plan));
  const layout_t to = layout_of(out, dimension, out->sizes[dimension]);
  const layout_t from = layout_of(input, dimension, to.is_complex ? length : length / 2 + 1);
  // The inverse transform is the forward one between two conjugations.
  const wick_term_t signs = {1, forward ? 1 : -1};

  const wick_tensor_t starts[] = {wick_view_select(input, dimension, 0),
                                  wick_view_select(out, dimension, 0)};
  const wick_tensor_t* tensors[] = {&starts[0], &starts[1]};
  for (wick_rows_t rows = wick_rows(2, tensors); rows.length; wick_rows_next(&rows)) {
    for (size_t i = 0; i < (size_t)rows.length; i++) {
      load(from, rows.data[0] + i * rows.step_bytes[0], signs, plan.line);
      if (!to.is_complex) mirror(plan.line, plan.length, plan.length);
      wick_term_t* terms = wick_fourier_run(&plan);
      if (!from.is_complex) mirror(terms, plan.length, to.count);
      store(to, rows.data[1] + i * rows.step_bytes[1], signs * scale, terms);
    }
  }
  wick_block_release(plan.line);
  return WICK_OK;
}
