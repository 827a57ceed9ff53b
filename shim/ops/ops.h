// Each operator's checks and output shapes, once for all backends. Optional tensors may be NULL.

#ifndef WICK_SHIM_OPS_OPS_H_
#define WICK_SHIM_OPS_OPS_H_

#include "backends/layers.h"
#include "shim/core/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const int64_t* values;
  int64_t count;
} wick_ints_t;

// A window's attributes as PyTorch takes them: one value for each axis, or one for all.
// An empty list means the default.
typedef struct {
  wick_ints_t kernel;
  wick_ints_t stride;
  wick_ints_t padding;
  wick_ints_t dilation;
  wick_ints_t output_padding;
  int64_t groups;
  bool transposed;
  bool ceil_mode;
} wick_window_options_t;

// ATen's operators, for any dtype and any strides.

// Tensor.copy_: it broadcasts and converts.
wick_status_t wick_op_copy(const wick_tensor_t* target, const wick_tensor_t* source);
wick_status_t wick_op_zero(const wick_tensor_t* target);
// Tensor.clone: it is dense, with its dimensions in the order of the source's strides.
wick_status_t wick_op_clone(const wick_tensor_t* source, wick_tensor_t** out_clone);
wick_status_t wick_op_clone_strided(const wick_tensor_t* source, const int64_t* strides,
                                    wick_tensor_t** out_clone);
// A row-major tensor of `dtype`, which is an alias if `source` is one already.
wick_status_t wick_op_dense(const wick_tensor_t* source, wick_dtype_t dtype,
                            wick_tensor_t** out_dense);
// The same, but it keeps the order of the dimensions in memory.
wick_status_t wick_op_in_dtype(const wick_tensor_t* source, wick_dtype_t dtype,
                               wick_tensor_t** out_tensor);

// out = beta * addend + alpha * (a @ b), where all but the addend have `rank`: mm and addmm for 2,
// bmm and baddbmm for 3.
wick_status_t wick_op_matmul(const char* name, int rank, const wick_tensor_t* out,
                             const wick_tensor_t* addend, const wick_tensor_t* a,
                             const wick_tensor_t* b, double beta, double alpha);

// The float32 layers that Wick's exporter calls. Images are [batch, ..., channels], and results are
// row-major. A packed weight includes its bias.

// `weight` is [outputs, inputs].
wick_status_t wick_op_pack_linear(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                  wick_tensor_t** out_packed);
wick_status_t wick_op_linear(const wick_tensor_t* input, const wick_tensor_t* weight,
                             const wick_tensor_t* bias, const wick_epilogue_t* epilogue,
                             wick_tensor_t** out_result);
// `weight` is [outputs, the kernel's axes, inputs of a group], even if transposed.
wick_status_t wick_op_pack_convolution(const wick_tensor_t* weight, const wick_tensor_t* bias,
                                       const wick_window_options_t* options,
                                       wick_tensor_t** out_packed);
wick_status_t wick_op_convolution_layer(const wick_tensor_t* input, const wick_tensor_t* weight,
                                        const wick_tensor_t* bias,
                                        const wick_window_options_t* options,
                                        const wick_epilogue_t* epilogue,
                                        wick_tensor_t** out_result);
wick_status_t wick_op_max_pool(const wick_tensor_t* input, const wick_window_options_t* options,
                               wick_tensor_t** out_result);
wick_status_t wick_op_average_pool(const wick_tensor_t* input, const wick_window_options_t* options,
                                   const wick_average_t* average, wick_tensor_t** out_result);
// Takes [batch, heads, tokens, features], and gives [batch, tokens, heads, features].
wick_status_t wick_op_attention(const wick_tensor_t* query, const wick_tensor_t* key,
                                const wick_tensor_t* value, const wick_attention_t* options,
                                wick_tensor_t** out_result);
// The same, but it never reads keys and values that come after the last one that `mask` shows.
wick_status_t wick_op_cached_attention(const wick_tensor_t* query, const wick_tensor_t* key,
                                       const wick_tensor_t* value, const wick_tensor_t* mask,
                                       double scale, wick_tensor_t** out_result);
// wick_op_attention in float64. It stands apart so that a float32 model links without it.
wick_status_t wick_op_attention_float64(const wick_tensor_t* query, const wick_tensor_t* key,
                                        const wick_tensor_t* value, const wick_attention_t* options,
                                        wick_tensor_t** out_result);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_OPS_OPS_H_
