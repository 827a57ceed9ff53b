#include "backends/aten_lite/fourier/fourier.h"

#include <math.h>

#include "shim/core/copy.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/promotion.h"

// ATen's codes.
enum { UNSCALED, BY_ROOT_OF_LENGTH, BY_LENGTH };

typedef struct {
  int count;
  int dimensions[WICK_MAX_RANK];
  int64_t normalization;
} axes_t;

static wick_status_t check_transform(const char* op, const wick_tensor_t* self, wick_dtype_t single,
                                     wick_ints_t dimensions, int64_t normalization,
                                     axes_t* out_axes) {
  const wick_dtype_t twice = single == WICK_FLOAT32 ? WICK_FLOAT64 : WICK_COMPLEX128;
  WICK_REQUIRE(self->dtype == single || self->dtype == twice, "%s: dtype %s; it must be %s or %s",
               op, wick_dtype_name(self->dtype), wick_dtype_name(single), wick_dtype_name(twice));
  WICK_REQUIRE(normalization >= UNSCALED && normalization <= BY_LENGTH,
               "%s: normalization %" PRId64 "; it must be 0, 1 or 2", op, normalization);
  WICK_REQUIRE(dimensions.count <= self->rank, "%s: %" PRId64 " dimensions; the input has %d", op,
               dimensions.count, self->rank);
  *out_axes = (axes_t){.count = (int)dimensions.count, .normalization = normalization};
  WICK_TRY(wick_check_distinct_dimensions(op, dimensions, self->rank, out_axes->dimensions));
  for (int i = 0; i < out_axes->count; i++) {
    WICK_REQUIRE(self->sizes[out_axes->dimensions[i]] > 0,
                 "%s: dimension %d is empty; a transform needs a point or more", op,
                 out_axes->dimensions[i]);
  }
  return WICK_OK;
}

static wick_status_t transform(const axes_t* axes, int axis, const wick_tensor_t* input,
                               const wick_tensor_t* out, bool forward) {
  if (wick_tensor_numel(out) == 0) return WICK_OK;
  const int dimension = axes->dimensions[axis];
  const bool from_real = wick_dtype_kind(input->dtype) != WICK_KIND_COMPLEX;
  const int64_t length = (from_real ? input : out)->sizes[dimension];
  const double divisors[] = {1.0, sqrt((double)length), (double)length};
  return wick_lite_fourier(input, out, dimension, length, forward,
                           1.0 / divisors[axes->normalization]);
}

// Along the first `count` axes. The two tensors may be the same.
static wick_status_t transform_complex(const axes_t* axes, int count, const wick_tensor_t* input,
                                       const wick_tensor_t* out, bool forward) {
  for (int axis = 0; axis < count; axis++) {
    WICK_TRY(transform(axes, axis, axis ? out : input, out, forward));
  }
  return WICK_OK;
}

wick_status_t wick_aten_fft_c2c(const wick_tensor_t* self, wick_ints_t dim, int64_t normalization,
                                bool forward, wick_tensor_t** out_tensor) {
  axes_t axes;
  WICK_TRY(check_transform("fft_c2c", self, WICK_COMPLEX64, dim, normalization, &axes));
  if (axes.count == 0) return wick_tensor_clone(self, out_tensor);
  WICK_TRY(wick_tensor_empty(self->dtype, self->sizes, NULL, self->rank, out_tensor));
  return transform_complex(&axes, axes.count, self, *out_tensor, forward);
}

wick_status_t wick_aten_fft_r2c(const wick_tensor_t* self, wick_ints_t dim, int64_t normalization,
                                bool onesided, wick_tensor_t** out_tensor) {
  axes_t axes;
  WICK_TRY(check_transform("fft_r2c", self, WICK_FLOAT32, dim, normalization, &axes));
  WICK_REQUIRE(axes.count > 0, "fft_r2c: no dimensions; it needs one or more");
  const int last = axes.count - 1;
  wick_tensor_t shape = *self;
  if (onesided) shape.sizes[axes.dimensions[last]] = self->sizes[axes.dimensions[last]] / 2 + 1;
  WICK_TRY(wick_tensor_empty(wick_complex_dtype(self->dtype), shape.sizes, NULL, shape.rank,
                             out_tensor));
  WICK_TRY(transform(&axes, last, self, *out_tensor, true));
  return transform_complex(&axes, last, *out_tensor, *out_tensor, true);
}

wick_status_t wick_aten_fft_c2r(const wick_tensor_t* self, wick_ints_t dim, int64_t normalization,
                                int64_t last_dim_size, wick_tensor_t** out_tensor) {
  axes_t axes;
  WICK_TRY(check_transform("fft_c2r", self, WICK_COMPLEX64, dim, normalization, &axes));
  WICK_REQUIRE(axes.count > 0, "fft_c2r: no dimensions; it needs one or more");
  const int last = axes.count - 1;
  const int dimension = axes.dimensions[last];
  WICK_REQUIRE(last_dim_size > 0 && last_dim_size / 2 < self->sizes[dimension],
               "fft_c2r: a length of %" PRId64 " from %" PRId64
               " terms; it must be positive, and below twice their number",
               last_dim_size, self->sizes[dimension]);
  wick_tensor_t half = *self;
  half.sizes[dimension] = last_dim_size;
  WICK_TRY(
      wick_tensor_empty(wick_real_dtype(self->dtype), half.sizes, NULL, half.rank, out_tensor));
  half.sizes[dimension] = last_dim_size / 2 + 1;

  WICK_SCOPED wick_tensor_t* partial = NULL;
  if (last > 0) {
    WICK_TRY(wick_tensor_empty(half.dtype, half.sizes, NULL, half.rank, &partial));
    WICK_TRY(transform_complex(&axes, last, &half, partial, false));
  }
  return transform(&axes, last, partial ? partial : &half, *out_tensor, false);
}
