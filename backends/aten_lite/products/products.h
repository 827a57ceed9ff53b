// Kernels beside the matrix product. Tensors are row-major and in a compute dtype unless it says
// otherwise.

#ifndef WICK_BACKENDS_ATEN_LITE_PRODUCTS_PRODUCTS_H_
#define WICK_BACKENDS_ATEN_LITE_PRODUCTS_PRODUCTS_H_

#include "shim/core/tensor.h"

// In place. GELU needs a floating dtype, and ReLU a real one.
void wick_lite_gelu(const wick_tensor_t* tensor);
void wick_lite_relu(const wick_tensor_t* tensor);

// Multiplies three tensors of equal sizes and any strides, and adds each run of `terms` products,
// in row-major order, to the next element of `out`.
void wick_lite_sum_of_triples(const wick_tensor_t* const* factors, int64_t terms,
                              const wick_tensor_t* out);

// The p-norms of differences between rows. [batch, m, k] and [batch, n, k] give [batch, m, n].
void wick_lite_cross_distances(const wick_tensor_t* a, const wick_tensor_t* b, double p,
                               const wick_tensor_t* out);
// Between each row of a matrix and those after it.
void wick_lite_pair_distances(const wick_tensor_t* rows, double p, const wick_tensor_t* out);

#endif  // WICK_BACKENDS_ATEN_LITE_PRODUCTS_PRODUCTS_H_
