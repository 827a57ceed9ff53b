#include "shim/ops/summary.h"

#include <math.h>

#include "shim/core/rows.h"

static bool is_less(wick_element_t a, wick_element_t b) {
  if (a.form == WICK_SIGNED) return (int64_t)a.integer < (int64_t)b.integer;
  return a.form == WICK_UNSIGNED ? a.integer < b.integer : a.real < b.real;
}

static void add(wick_summary_t* summary, wick_element_t element) {
  if (isnan(element.real) || isnan(element.imaginary)) {
    summary->nans++;
  } else if (isinf(element.real) || isinf(element.imaginary)) {
    summary->infinities++;
  } else {
    const double count = (double)++summary->finite;
    // A running mean, since a sum could overflow.
    summary->mean += element.real / count - summary->mean / count;
    summary->imaginary_mean += element.imaginary / count - summary->imaginary_mean / count;
    if (summary->finite == 1 || is_less(element, summary->min)) summary->min = element;
    if (summary->finite == 1 || is_less(summary->max, element)) summary->max = element;
  }
}

wick_summary_t wick_op_summarize(const wick_tensor_t* tensor) {
  wick_summary_t summary = {0};
  for (wick_rows_t rows = wick_rows(1, &tensor); rows.length; wick_rows_next(&rows)) {
    for (int64_t i = 0; i < rows.length; i++) {
      add(&summary,
          wick_element_load(tensor->dtype, rows.data[0] + (size_t)i * rows.step_bytes[0]));
    }
  }
  return summary;
}
