// Histograms. Numbers are held as doubles, but are rounded to the histogram's dtype wherever that
// decides which bin a point falls in.

#ifndef WICK_BACKENDS_ATEN_LITE_SORTING_HISTOGRAM_H_
#define WICK_BACKENDS_ATEN_LITE_SORTING_HISTOGRAM_H_

#include "shim/core/tensor.h"

typedef struct {
  wick_dtype_t dtype;
  int axes;
  const double* edges[WICK_MAX_RANK];  // For each axis, one more than it has bins.
  bool by_division;                    // histc's way: it looks only at the outer edges.
  size_t count;
  const double* points;   // [count, axes]
  const double* weights;  // [count], or NULL.
} wick_histogram_t;

// The edges of `bins` equal bins, as torch.linspace makes them.
void wick_lite_even_edges(wick_dtype_t dtype, double low, double high, size_t bins, double* edges);

// `totals` is float64 and row-major, with a dimension for each axis. It starts as zeros.
void wick_lite_histogram(const wick_tensor_t* totals, const wick_histogram_t* histogram);
// Divides each total by the sum of all, and by its bin's volume.
void wick_lite_histogram_density(const wick_tensor_t* totals, const wick_histogram_t* histogram);

#endif  // WICK_BACKENDS_ATEN_LITE_SORTING_HISTOGRAM_H_
