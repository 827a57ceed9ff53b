// Walks tensors of equal sizes together in row-major order, one long row at a time:
//
//   for (wick_rows_t rows = wick_rows(2, tensors); rows.length; wick_rows_next(&rows)) ...

#ifndef WICK_SHIM_CORE_ROWS_H_
#define WICK_SHIM_CORE_ROWS_H_

#include "shim/core/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WICK_MAX_OPERANDS = 3 };

typedef struct {
  int64_t length;  // Of the current row; 0 at the end.
  char* data[WICK_MAX_OPERANDS];
  size_t step_bytes[WICK_MAX_OPERANDS];

  int operands;
  int outer_rank;
  struct {
    int64_t size;
    int64_t index;
    size_t step_bytes[WICK_MAX_OPERANDS];
  } outer[WICK_MAX_RANK];  // Innermost first.
} wick_rows_t;

wick_rows_t wick_rows(int operands, const wick_tensor_t* const* tensors);
void wick_rows_next(wick_rows_t* rows);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_ROWS_H_
