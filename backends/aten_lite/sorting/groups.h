// Grouping equal rows.

#ifndef WICK_BACKENDS_ATEN_LITE_SORTING_GROUPS_H_
#define WICK_BACKENDS_ATEN_LITE_SORTING_GROUPS_H_

#include "shim/core/tensor.h"

// Numbers the groups of equal slices along the first dimension of `rows`, which is row-major: in
// rising order, or with `consecutive` as runs. A slice that holds NaN equals no other.
//
// Both arrays have room for a value per slice. `groups` gets each slice's group, and `firsts` each
// group's first slice.
wick_status_t wick_lite_group_rows(const wick_tensor_t* rows, bool consecutive, int64_t* groups,
                                   int64_t* firsts, int64_t* out_group_count);

#endif  // WICK_BACKENDS_ATEN_LITE_SORTING_GROUPS_H_
