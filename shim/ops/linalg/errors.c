#include <stdio.h>
#include <string.h>

#include "shim/ops/aten.h"
#include "shim/ops/checks.h"

// As in PyTorch, the caller's name says what its `info` means.
static wick_status_t refuse(const char* op, const char* matrix, int32_t info) {
  WICK_REQUIRE(info > 0, "%s: %s has the error code %" PRId32, op, matrix, info);
  if (strstr(op, "cholesky") && !strstr(op, "inv")) {
    return WICK_FAIL(WICK_INVALID_ARGUMENT,
                     "%s: the leading minor of order %" PRId32
                     " of %s is not positive; the matrix must be positive-definite",
                     op, info, matrix);
  }
  return WICK_FAIL(WICK_INVALID_ARGUMENT,
                   "%s: pivot %" PRId32 " of %s is zero; the matrix must not be singular", op, info,
                   matrix);
}

wick_status_t wick_aten_linalg_check_errors(const wick_tensor_t* info, const char* api_name,
                                            bool is_matrix) {
  WICK_TRY(wick_check_operand(api_name, "info", info, WICK_INT32, -1));
  WICK_REQUIRE(wick_tensor_is_contiguous(info), "%s: info has gaps; it must be contiguous",
               api_name);
  const int32_t* codes = wick_tensor_data(info);
  const size_t count = (size_t)wick_tensor_numel(info);
  for (size_t i = 0; i < count; i++) {
    if (!codes[i]) continue;
    char matrix[40] = "the input";
    if (!is_matrix) (void)snprintf(matrix, sizeof matrix, "batch element %zu", i);
    return refuse(api_name, matrix, codes[i]);
  }
  return WICK_OK;
}
