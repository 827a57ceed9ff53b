// Operators that change what a tensor is a view of.

#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/images/layout.h"

// ATen's memory formats.
enum { ROW_MAJOR, PRESERVE, CHANNELS_LAST, CHANNELS_LAST_3D };

static wick_status_t resize(const char* op, wick_tensor_t* self, wick_ints_t size,
                            const int32_t* memory_format) {
  const int32_t format = memory_format ? *memory_format : ROW_MAJOR;
  WICK_REQUIRE(format == ROW_MAJOR || (format == CHANNELS_LAST && size.count == 4) ||
                   (format == CHANNELS_LAST_3D && size.count == 5),
               "%s: memory format %d; it must be one that rank %" PRId64 " has", op, format,
               size.count);
  size_t bytes = 0;
  WICK_TRY(wick_tensor_reach(self->dtype, size.values, NULL, size.count, self->offset, &bytes));
  wick_tensor_t resized = *self;
  resized.rank = (int)size.count;
  for (int d = 0; d < resized.rank; d++) resized.sizes[d] = size.values[d];
  if (!memory_format && wick_tensor_same_sizes(&resized, self)) return WICK_OK;

  const int last = resized.rank - 1;
  if (format != ROW_MAJOR) resized = wick_view_move(&resized, 1, last);
  int64_t stride = 1;
  for (int d = resized.rank; d-- > 0;) {
    resized.strides[d] = stride;
    if (resized.sizes[d]) stride *= resized.sizes[d];
  }
  if (format != ROW_MAJOR) resized = wick_view_move(&resized, last, 1);
  if (bytes > self->storage->bytes) WICK_TRY(wick_storage_resize(self->storage, bytes));
  *self = resized;
  return WICK_OK;
}

// Tensor.suggest_memory_format.
static int32_t format_of(const wick_tensor_t* tensor) {
  if (tensor->rank > 5 || !wick_suggests_channels_last(tensor)) return ROW_MAJOR;
  return tensor->rank == 4 ? CHANNELS_LAST : CHANNELS_LAST_3D;
}

wick_status_t wick_aten_resize_in_place(wick_tensor_t* self, wick_ints_t size,
                                        const int32_t* memory_format) {
  return resize("resize_", self, size, memory_format);
}

wick_status_t wick_aten_resize_as_in_place(wick_tensor_t* self, const wick_tensor_t* the_template,
                                           const int32_t* memory_format) {
  const int32_t suggested = format_of(the_template);
  return resize("resize_as_", self, (wick_ints_t){the_template->sizes, the_template->rank},
                memory_format && *memory_format == PRESERVE ? &suggested : memory_format);
}

wick_status_t wick_aten_set_source_tensor_in_place(wick_tensor_t* self,
                                                   const wick_tensor_t* source) {
  WICK_TRY(wick_check_operand("set_", "the source", source, self->dtype, -1));
  wick_tensor_assign(self, source);
  return WICK_OK;
}
