// The forms of unique. As in PyTorch on a CPU, results are sorted whether or not that is asked for.

#include "backends/aten_lite/sorting/groups.h"
#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/factories/fill.h"
#include "shim/ops/indexing/advanced.h"
#include "shim/ops/indexing/operands.h"
#include "shim/ops/sorting/picking.h"

typedef struct {
  wick_tensor_t** values;
  wick_tensor_t** inverse;
  wick_tensor_t** counts;
} results_t;

static wick_status_t unique_slices(const wick_tensor_t* self, int dimension, bool consecutive,
                                   results_t out) {
  WICK_TRY(wick_check_ordered("unique", self));
  const wick_tensor_t slices = wick_view_move(self, dimension, 0);
  WICK_SCOPED wick_tensor_t* rows = NULL;
  WICK_SCOPED wick_tensor_t* firsts = NULL;
  WICK_TRY(wick_tensor_contiguous(&slices, &rows));
  WICK_TRY(wick_tensor_empty(WICK_INT64, rows->sizes, NULL, 1, &firsts));
  WICK_TRY(wick_tensor_empty(WICK_INT64, rows->sizes, NULL, 1, out.inverse));
  int64_t* groups = wick_tensor_data(*out.inverse);
  WICK_TRY(
      wick_lite_group_rows(rows, consecutive, groups, wick_tensor_data(firsts), firsts->sizes));

  WICK_TRY(wick_make_zeros(WICK_INT64, firsts->sizes, 1, out.counts));
  int64_t* counts = wick_tensor_data(*out.counts);
  for (int64_t i = 0; i < rows->sizes[0]; i++) counts[groups[i]]++;
  wick_indices_t indices = {.count = dimension + 1};
  indices.at[dimension] = firsts;
  return wick_op_index("unique", self, &indices, out.values);
}

static wick_status_t unique_along(const wick_tensor_t* self, int64_t dim, bool consecutive,
                                  results_t out) {
  int dimension;
  WICK_REQUIRE(self->rank > 0, "unique: a 0-d tensor; it has no dimension %" PRId64, dim);
  WICK_TRY(wick_check_dimension("unique", dim, self->rank, &dimension));
  for (int d = 0; d < self->rank; d++) {
    WICK_REQUIRE(d == dimension || self->sizes[d] > 0,
                 "unique: sizes %s; only dimension %d may be empty", wick_shape_text(self).text,
                 dimension);
  }
  return unique_slices(self, dimension, consecutive, out);
}

// A result that was not asked for comes back empty.
static wick_status_t unique_elements(const wick_tensor_t* self, bool consecutive,
                                     bool return_inverse, bool return_counts, results_t out) {
  WICK_SCOPED wick_tensor_t* dense = NULL;
  WICK_TRY(wick_tensor_contiguous(self, &dense));
  const wick_tensor_t flat = wick_view_reshape(dense, &(int64_t){wick_tensor_numel(self)}, 1);
  WICK_TRY(unique_slices(&flat, 0, consecutive, out));
  if (return_inverse) {
    **out.inverse = wick_view_reshape(*out.inverse, self->sizes, self->rank);
  } else {
    (*out.inverse)->sizes[0] = 0;
  }
  if (!return_counts) (*out.counts)->sizes[0] = 0;
  return WICK_OK;
}

wick_status_t wick_aten_unique2(const wick_tensor_t* self, bool sorted, bool return_inverse,
                                bool return_counts, wick_tensor_t** out_values,
                                wick_tensor_t** out_inverse, wick_tensor_t** out_counts) {
  (void)sorted;
  return unique_elements(self, false, return_inverse, return_counts,
                         (results_t){out_values, out_inverse, out_counts});
}

wick_status_t wick_aten_unique(const wick_tensor_t* self, bool sorted, bool return_inverse,
                               wick_tensor_t** out_values, wick_tensor_t** out_inverse) {
  WICK_SCOPED wick_tensor_t* counts = NULL;
  return wick_aten_unique2(self, sorted, return_inverse, false, out_values, out_inverse, &counts);
}

wick_status_t wick_aten_unique_consecutive(const wick_tensor_t* self, bool return_inverse,
                                           bool return_counts, const int64_t* dim,
                                           wick_tensor_t** out_values, wick_tensor_t** out_inverse,
                                           wick_tensor_t** out_counts) {
  const results_t out = {out_values, out_inverse, out_counts};
  if (dim && !(*dim == 0 && self->rank == 1)) return unique_along(self, *dim, true, out);
  return unique_elements(self, true, return_inverse, return_counts, out);
}

// These two give all three results whatever is asked for, as PyTorch does on a CPU.

wick_status_t wick_aten_unique_dim(const wick_tensor_t* self, int64_t dim, bool sorted,
                                   bool return_inverse, bool return_counts,
                                   wick_tensor_t** out_values, wick_tensor_t** out_inverse,
                                   wick_tensor_t** out_counts) {
  (void)sorted, (void)return_inverse, (void)return_counts;
  return unique_along(self, dim, false, (results_t){out_values, out_inverse, out_counts});
}

wick_status_t wick_aten_unique_dim_consecutive(const wick_tensor_t* self, int64_t dim,
                                               bool return_inverse, bool return_counts,
                                               wick_tensor_t** out_values,
                                               wick_tensor_t** out_inverse,
                                               wick_tensor_t** out_counts) {
  (void)return_inverse, (void)return_counts;
  return unique_along(self, dim, true, (results_t){out_values, out_inverse, out_counts});
}
