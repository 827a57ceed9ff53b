#include "backends/aten_lite/sorting/histogram.h"

#include <math.h>

#include "backends/aten_lite/element.h"
#include "backends/aten_lite/indexing/selection.h"

void wick_lite_even_edges(wick_dtype_t dtype, double low, double high, size_t bins, double* edges) {
  low = wick_rounded_to(dtype, low);
  high = wick_rounded_to(dtype, high);
  const double step = wick_rounded_to(dtype, wick_rounded_to(dtype, high - low) / (double)bins);
  edges[0] = low;
  edges[bins] = high;
  // Each half counts from its own end.
  for (size_t i = 1; i < bins; i++) {
    edges[i] = wick_rounded_to(dtype, i < (bins + 1) / 2 ? fma(step, (double)i, low)
                                                         : fma(-step, (double)(bins - i), high));
  }
}

// For a value between the outer edges. The last bin includes its right edge.
static size_t find_bin(const wick_histogram_t* histogram, const double* edges, size_t bins,
                       double value) {
  if (histogram->by_division) {
    const wick_dtype_t dtype = histogram->dtype;
    const double distance = wick_rounded_to(dtype, value - edges[0]);
    const double scaled = wick_rounded_to(dtype, distance * wick_rounded_to(dtype, (double)bins));
    const double width = wick_rounded_to(dtype, edges[bins] - edges[0]);
    // PyTorch loses the point where its dtype overflows.
    const double bin =
        isinf(scaled) || isinf(width)
            ? (value / 2 - edges[0] / 2) / (edges[bins] / 2 - edges[0] / 2) * (double)bins
            : wick_rounded_to(dtype, scaled / width);
    return bin < (double)bins ? (size_t)bin : bins - 1;
  }
  size_t low = 0;
  for (size_t high = bins; high - low > 1;) {
    const size_t middle = low + (high - low) / 2;
    if (value < edges[middle]) {
      high = middle;
    } else {
      low = middle;
    }
  }
  return low;
}

void wick_lite_histogram(const wick_tensor_t* totals, const wick_histogram_t* histogram) {
  double* data = wick_tensor_data(totals);
  for (size_t i = 0; i < histogram->count; i++) {
    const double* point = histogram->points + i * (size_t)histogram->axes;
    size_t at = 0;
    int axis = 0;
    for (; axis < histogram->axes; axis++) {
      const double* edges = histogram->edges[axis];
      const size_t bins = (size_t)totals->sizes[axis];
      if (!(point[axis] >= edges[0] && point[axis] <= edges[bins])) break;
      at = at * bins + find_bin(histogram, edges, bins, point[axis]);
    }
    if (axis == histogram->axes) data[at] += histogram->weights ? histogram->weights[i] : 1.0;
  }
}

void wick_lite_histogram_density(const wick_tensor_t* totals, const wick_histogram_t* histogram) {
  double* data = wick_tensor_data(totals);
  const int64_t count = wick_tensor_numel(totals);
  double sum = 0.0;
  for (int64_t i = 0; i < count; i++) sum += data[i];
  for (int64_t i = 0; i < count; i++) {
    int64_t bins[WICK_MAX_RANK];
    wick_unravel(i, totals->sizes, histogram->axes, bins);
    data[i] /= sum;
    for (int axis = 0; axis < histogram->axes; axis++) {
      const double* edge = histogram->edges[axis] + bins[axis];
      data[i] /= edge[1] - edge[0];
    }
  }
}
