// Matrix products against a packed right operand.

#ifndef WICK_BACKENDS_XNNPACK_GEMM_H_
#define WICK_BACKENDS_XNNPACK_GEMM_H_

#include "backends/xnnpack/epilogue.h"
#include "backends/xnnpack/packing.h"

// Each sum is made in parts of at most this many terms. That keeps a part of a panel in the first
// cache, and a long sum as accurate as BLAS's.
enum { MOST_DEPTH = 256 };

typedef struct {
  size_t first;
  size_t count;
} span_t;

// Writes a block of a left operand that is not in memory, with rows `depth.count` apart.
typedef void gather_t(const void* context, span_t rows, span_t depth, float* block);

typedef struct {
  matrix_t a;  // Its rows are dense. With `gather`, only its sizes count.
  gather_t* gather;
  const void* gather_context;
  const float* packed;  // In panels of NR.
  size_t n;
  float* out;
  size_t out_stride;
  const float* residual;   // NULL, or laid out like `out`.
  const finish_t* finish;  // May be NULL. It has no residual.
  size_t most_depth;       // 0 for MOST_DEPTH.
} product_t;

// Fills in the residual and the finish, which is kept in `storage`.
void ISA(set_epilogue)(product_t* product, const wick_epilogue_t* epilogue, finish_t* storage);

// On the calling thread, and with no `gather`.
void ISA(multiply)(const product_t* product);

// On all threads.
wick_status_t ISA(gemm)(const product_t* product);

// An alias of `tensor` if its last dimension is dense, and otherwise a row-major copy.
wick_status_t ISA(with_dense_rows)(const wick_tensor_t* tensor, wick_tensor_t** out_tensor);

#endif  // WICK_BACKENDS_XNNPACK_GEMM_H_
