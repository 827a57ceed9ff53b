#include <float.h>

#include "backends/aten_lite/aten_lite.h"
#include "shim/ops/checks.h"
#include "shim/ops/random/fill.h"

enum { MAX_CATEGORIES = 1 << 24 };

static wick_status_t check_weights(const wick_tensor_t* weights, size_t rows, size_t width) {
  WICK_TRY(wick_check_between("multinomial", "a weight", weights, 0.0, DBL_MAX));
  const double* values = wick_tensor_data(weights);
  for (size_t row = 0; row < rows; row++) {
    bool any = false;
    for (size_t i = 0; i < width && !any; i++) any = values[row * width + i] > 0.0;
    WICK_REQUIRE(any, "multinomial: row %zu has no weight; its sum must be positive", row);
  }
  return WICK_OK;
}

// Each category waits an exponential time, shortened by its weight. The first to finish are picked.
static wick_status_t race(const wick_tensor_t* self, double* weights, size_t rows, size_t width,
                          int64_t* picks, size_t count) {
  WICK_SCOPED wick_tensor_t* samples = NULL;
  WICK_SCOPED wick_tensor_t* waits = NULL;
  WICK_TRY(wick_aten_exponential(self, 1.0, NULL, &samples));
  WICK_TRY(wick_op_dense(samples, WICK_FLOAT64, &waits));
  WICK_SCOPED_BLOCK uint32_t* heap = wick_block_allocate(width, sizeof *heap);
  if (!heap) return WICK_OUT_OF_MEMORY;
  const double* times = wick_tensor_data(waits);
  for (size_t row = 0; row < rows; row++) {
    wick_lite_pick_by_race(weights + row * width, times + row * width, width, self->dtype, heap,
                           picks + row * count, count);
  }
  return WICK_OK;
}

wick_status_t wick_aten_multinomial(const wick_tensor_t* self, int64_t num_samples,
                                    bool replacement, const void* generator,
                                    wick_tensor_t** out_tensor) {
  WICK_TRY(wick_check_generator("multinomial", generator));
  WICK_TRY(wick_check_floating("multinomial", self));
  WICK_REQUIRE(self->rank == 1 || self->rank == 2, "multinomial: rank %d; it must be 1 or 2",
               self->rank);
  const int64_t categories = self->sizes[self->rank - 1];
  WICK_REQUIRE(categories <= MAX_CATEGORIES, "multinomial: %" PRId64 " categories; the most is %d",
               categories, MAX_CATEGORIES);
  WICK_REQUIRE(num_samples > 0 && (replacement || num_samples <= categories),
               "multinomial: %" PRId64 " samples of %" PRId64
               " categories; it must be positive, and without replacement no more than those",
               num_samples, categories);
  int64_t sizes[] = {self->sizes[0], 0};
  sizes[self->rank - 1] = num_samples;
  WICK_TRY(wick_tensor_empty(WICK_INT64, sizes, NULL, self->rank, out_tensor));

  const size_t rows = self->rank == 2 ? (size_t)sizes[0] : 1;
  const size_t width = (size_t)categories;
  const size_t count = (size_t)num_samples;
  WICK_SCOPED wick_tensor_t* scratch = NULL;
  WICK_TRY(wick_tensor_empty(WICK_FLOAT64, self->sizes, NULL, self->rank, &scratch));
  wick_lite_convert(scratch, self);
  WICK_TRY(check_weights(scratch, rows, width));
  double* weights = wick_tensor_data(scratch);
  int64_t* picks = wick_tensor_data(*out_tensor);
  if (!replacement || num_samples == 1) return race(self, weights, rows, width, picks, count);
  for (size_t row = 0; row < rows; row++) {
    wick_lite_pick_with_replacement(weights + row * width, width,
                                    wick_lite_compute_dtype(self->dtype), picks + row * count,
                                    count);
  }
  return WICK_OK;
}
