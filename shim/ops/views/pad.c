// torch.nn.functional.pad. A negative amount crops.

#include <string.h>

#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/factories/fill.h"

typedef enum { CONSTANT, REFLECT, REPLICATE, CIRCULAR, MODE_COUNT } padding_mode_t;

typedef struct {
  int dimension;
  int64_t size;
  int64_t before;
  int64_t after;
  // The input's elements from `first` on, `kept` of them, reach the result unchanged.
  int64_t first;
  int64_t kept;
  int64_t padded;
} axis_t;

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static wick_status_t check_axis(const wick_tensor_t* self, wick_ints_t pad, padding_mode_t mode,
                                int64_t index, axis_t* out_axis) {
  const int dimension = self->rank - 1 - (int)index;
  const int64_t size = self->sizes[dimension];
  const int64_t before = pad.values[2 * index], after = pad.values[2 * index + 1];
  // Within these bounds no sum below overflows.
  const int64_t limit = INT64_MAX / 4;
  WICK_REQUIRE(size < limit && before > -limit && before < limit && after > -limit && after < limit,
               "pad: the size of dimension %d overflows", dimension);
  const int64_t first = larger(-before, 0), kept = size - first - larger(-after, 0);
  *out_axis = (axis_t){dimension, size, before, after, first, kept, size + before + after};

  const int64_t widest = larger(before, after);
  const char* broken = NULL;
  if (mode == CONSTANT || mode == CIRCULAR) {
    if (kept < 0) broken = "it cannot crop more than there is";
    if (mode == CIRCULAR && widest > kept) broken = "it cannot wrap round more than once";
  } else {
    if (size == 0 || out_axis->padded < 1) broken = "neither size may be zero";
    if (mode == REFLECT && widest >= size) broken = "a reflection must be shorter than the size";
  }
  WICK_REQUIRE(!broken, "pad: %" PRId64 " and %" PRId64 " round a size of %" PRId64 "; %s", before,
               after, size, broken);
  return WICK_OK;
}

// Where an element that lies outside the kept ones comes from.
static int64_t source_of(const axis_t* axis, padding_mode_t mode, int64_t index) {
  const int64_t last = axis->size - 1;
  if (mode == REPLICATE) return index < 0 ? 0 : last;
  if (mode == REFLECT) return index < 0 ? -index : 2 * last - index;
  return index < 0 ? index + axis->kept : index - axis->kept;
}

// Narrows an input and a result, neither empty, to the elements that they share.
static void keep(const axis_t* axis, wick_tensor_t* input, wick_tensor_t* result) {
  const int d = axis->dimension;
  input->sizes[d] = result->sizes[d] = larger(axis->kept, 0);
  if (axis->kept <= 0) return;
  input->offset += axis->first * input->strides[d];
  result->offset += larger(axis->before, 0) * result->strides[d];
}

static wick_status_t extend(const wick_tensor_t* input, const axis_t* axis, padding_mode_t mode,
                            wick_tensor_t** out_tensor) {
  wick_tensor_t shape = *input;
  shape.sizes[axis->dimension] = axis->padded;
  WICK_TRY(wick_tensor_empty(shape.dtype, shape.sizes, NULL, shape.rank, out_tensor));
  if (wick_tensor_numel(&shape) == 0) return WICK_OK;
  wick_tensor_t from = *input, to = **out_tensor;
  keep(axis, &from, &to);
  wick_tensor_copy(&to, &from);
  for (int64_t place = 0; place < axis->padded; place++) {
    const int64_t index = place - axis->before;
    if (index >= 0 && index < axis->size) continue;
    from = wick_view_select(input, axis->dimension, source_of(axis, mode, index));
    to = wick_view_select(*out_tensor, axis->dimension, place);
    wick_tensor_copy(&to, &from);
  }
  return WICK_OK;
}

static wick_status_t surround(const wick_tensor_t* self, const axis_t* axes, int count,
                              double value, wick_tensor_t** out_tensor) {
  wick_tensor_t shape = *self;
  for (int i = 0; i < count; i++) shape.sizes[axes[i].dimension] = axes[i].padded;
  WICK_TRY(wick_tensor_empty(shape.dtype, shape.sizes, NULL, shape.rank, out_tensor));
  WICK_TRY(wick_op_fill("pad", *out_tensor, value));
  if (wick_tensor_numel(self) == 0) return WICK_OK;
  wick_tensor_t from = *self, to = **out_tensor;
  for (int i = 0; i < count; i++) keep(&axes[i], &from, &to);
  wick_tensor_copy(&to, &from);
  return WICK_OK;
}

wick_status_t wick_aten_pad(const wick_tensor_t* self, wick_ints_t pad, const char* mode,
                            const double* value, wick_tensor_t** out_tensor) {
  static const char names[MODE_COUNT][10] = {"constant", "reflect", "replicate", "circular"};
  padding_mode_t chosen = CONSTANT;
  while (chosen < MODE_COUNT && strcmp(mode, names[chosen]) != 0) chosen++;
  WICK_REQUIRE(chosen < MODE_COUNT,
               "pad: mode '%.32s'; it must be constant, reflect, replicate or circular", mode);
  WICK_REQUIRE(pad.count % 2 == 0 && pad.count / 2 <= self->rank,
               "pad: %" PRId64 " amounts; there must be two each for up to %d dimensions",
               pad.count, self->rank);
  const int count = (int)pad.count / 2;
  axis_t axes[WICK_MAX_RANK];
  for (int i = 0; i < count; i++) WICK_TRY(check_axis(self, pad, chosen, i, &axes[i]));
  if (chosen == CONSTANT) return surround(self, axes, count, value ? *value : 0.0, out_tensor);

  WICK_REQUIRE(!value || *value == 0.0, "pad: a value of %g; mode %s takes none", *value, mode);
  WICK_REQUIRE(count >= 1 && count <= 3 && self->rank > count && self->rank <= count + 2,
               "pad: %d of %d dimensions; mode %s pads one to three, after one or two others",
               count, self->rank, mode);
  for (int i = 0; i < count; i++) {
    WICK_SCOPED wick_tensor_t* previous = wick_move(out_tensor);
    WICK_TRY(extend(previous ? previous : self, &axes[i], chosen, out_tensor));
  }
  return WICK_OK;
}
