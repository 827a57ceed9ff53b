#include <string.h>

#include "backends/aten_lite/scans/segments.h"
#include "shim/core/copy.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/factories/fill.h"
#include "shim/ops/indexing/operands.h"

static const char op[] = "segment_reduce";

// Unless `unsafe`, each row of lengths must add up to `size`. It may never add up to more.
static wick_status_t offsets_from_lengths(const wick_tensor_t* lengths, int64_t size, bool unsafe,
                                          wick_tensor_t** out_offsets) {
  WICK_REQUIRE(unsafe || wick_tensor_numel(lengths) > 0, "%s: no lengths; there must be one", op);
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_TRY(wick_op_dense(lengths, WICK_INT64, &dense));
  wick_tensor_t shape = *lengths;
  const int64_t count = shape.sizes[shape.rank - 1];
  WICK_REQUIRE(count < INT64_MAX, "%s: too many lengths", op);
  shape.sizes[shape.rank - 1]++;
  WICK_TRY(wick_make_zeros(WICK_INT64, shape.sizes, shape.rank, out_offsets));
  const int64_t* length = wick_tensor_data(dense);
  int64_t* offset = wick_tensor_data(*out_offsets);
  for (int64_t rows = wick_tensor_numel(&shape) / (count + 1); rows > 0; rows--, offset++) {
    for (int64_t i = 0; i < count; i++, length++, offset++) {
      WICK_REQUIRE(*length >= 0 && *length <= size - *offset,
                   "%s: a length of %" PRId64 "; it must be from 0 to the %" PRId64
                   " that are left",
                   op, *length, size - *offset);
      offset[1] = *offset + *length;
    }
    WICK_REQUIRE(unsafe || *offset == size,
                 "%s: lengths that add up to %" PRId64 "; the axis has %" PRId64, op, *offset,
                 size);
  }
  return WICK_OK;
}

static wick_status_t dense_offsets(const wick_tensor_t* offsets, int64_t size,
                                   wick_tensor_t** out_offsets) {
  WICK_REQUIRE(offsets->sizes[offsets->rank - 1] > 0, "%s: no offsets; there must be one", op);
  WICK_TRY(wick_op_dense(offsets, WICK_INT64, out_offsets));
  const int64_t* values = wick_tensor_data(*out_offsets);
  for (int64_t i = 0, count = wick_tensor_numel(offsets); i < count; i++) {
    WICK_REQUIRE(values[i] >= 0 && values[i] <= size,
                 "%s: offset %" PRId64 "; it must be from 0 to %" PRId64, op, values[i], size);
  }
  return WICK_OK;
}

wick_status_t wick_aten_segment_reduce(const wick_tensor_t* data, const char* reduce,
                                       const wick_tensor_t* lengths, const wick_tensor_t* indices,
                                       const wick_tensor_t* offsets, int64_t axis, bool unsafe,
                                       const double* initial, wick_tensor_t** out_tensor) {
  int dimension;
  wick_reduction_t reduction;
  WICK_TRY(wick_check_dimension(op, axis, data->rank, &dimension));
  WICK_REQUIRE(wick_dtype_kind(data->dtype) == WICK_KIND_FLOATING,
               "%s: dtype %s; it must be floating", op, wick_dtype_name(data->dtype));
  WICK_TRY(wick_check_reduction(op, reduce, data->dtype, &reduction));
  const wick_tensor_t* bounds = offsets ? offsets : lengths;
  WICK_REQUIRE(bounds && !indices, "%s: segments must be given by lengths or by offsets", op);
  WICK_TRY(wick_check_index_dtype(op, offsets ? "offsets" : "lengths", bounds));
  WICK_REQUIRE(data->rank > 0 && bounds->rank == dimension + 1 &&
                   memcmp(bounds->sizes, data->sizes, (size_t)dimension * sizeof(int64_t)) == 0,
               "%s: segments of %s; they must match the data %s up to axis %d, and end there", op,
               wick_shape_text(bounds).text, wick_shape_text(data).text, dimension);
  if (initial) WICK_TRY(wick_check_fits(op, *initial, data->dtype));

  WICK_SCOPED wick_tensor_t* starts = NULL;
  WICK_SCOPED wick_tensor_t* dense = NULL;
  const int64_t size = data->sizes[dimension];
  WICK_TRY(offsets ? dense_offsets(offsets, size, &starts)
                   : offsets_from_lengths(lengths, size, unsafe, &starts));
  WICK_TRY(wick_tensor_contiguous(data, &dense));
  wick_tensor_t shape = *data;
  shape.sizes[dimension] = starts->sizes[dimension] - 1;
  WICK_TRY(wick_tensor_empty(data->dtype, shape.sizes, NULL, shape.rank, out_tensor));
  wick_lite_reduce_segments(*out_tensor, dense, dimension, wick_tensor_data(starts), reduction,
                            initial);
  return WICK_OK;
}
