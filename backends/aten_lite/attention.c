#include <math.h>

#include "backends/aten_lite/aten_lite.h"

// The index of element [batch, head, token, last] from the tensor's first.
static int64_t index_of(const wick_tensor_t* tensor, const int64_t* at, int64_t last) {
  const int64_t* strides = tensor->strides;
  return at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2] + last * strides[3];
}

static float mask_bias(const wick_tensor_t* mask, const int64_t* query_at, int64_t key) {
  if (!mask) return 0.0F;
  const int64_t index = index_of(mask, query_at, key);
  if (mask->dtype == WICK_FLOAT32) return ((const float*)wick_tensor_data(mask))[index];
  return ((const uint8_t*)wick_tensor_data(mask))[index] ? 0.0F : -INFINITY;
}

// A row that is all masked becomes zeros, as in PyTorch.
static void softmax(float* scores, int64_t count) {
  float top = -INFINITY;
  for (int64_t i = 0; i < count; i++) top = fmaxf(top, scores[i]);
  float sum = 0.0F;
  for (int64_t i = 0; i < count; i++) {
    scores[i] = expf(top == -INFINITY ? scores[i] : scores[i] - top);
    sum += scores[i];
  }
  for (int64_t i = 0; sum != 0.0F && i < count; i++) scores[i] /= sum;
}

wick_status_t wick_lite_attention(const wick_tensor_t* query, const wick_tensor_t* key,
                                  const wick_tensor_t* value, const wick_attention_t* options,
                                  const wick_tensor_t* out) {
  const int64_t keys = key->sizes[2];
  WICK_SCOPED_BLOCK float* scores = wick_block_allocate((uint64_t)keys, sizeof(float));
  if (!scores) return WICK_OUT_OF_MEMORY;
  const float* q = wick_tensor_data(query);
  const float* k = wick_tensor_data(key);
  const float* v = wick_tensor_data(value);
  float* result = wick_tensor_data(out);

  const int64_t sharing = query->sizes[1] / key->sizes[1];
  const int64_t grid[] = {query->sizes[0], query->sizes[1], query->sizes[2], 1};
  for (int64_t at[4] = {0}; at[0] < grid[0]; wick_next_pixel(at, grid)) {
    const int64_t seen = options->causal && at[2] < keys ? at[2] + 1 : keys;
    for (int64_t j = 0; j < seen; j++) {
      const int64_t key_at[] = {at[0], at[1] / sharing, j};
      float dot = 0.0F;
      for (int64_t f = 0; f < key->sizes[3]; f++) {
        dot += q[index_of(query, at, f)] * k[index_of(key, key_at, f)];
      }
      scores[j] = dot * options->scale + mask_bias(options->mask, at, j);
    }
    softmax(scores, seen);
    // As in PyTorch, a weight of 0 does not hide a value that is not finite.
    for (int64_t j = seen; j < keys; j++) scores[j] = 0.0F;
    for (int64_t f = 0; f < value->sizes[3]; f++) {
      float sum = 0.0F;
      for (int64_t j = 0; j < keys; j++) {
        const int64_t value_at[] = {at[0], at[1] / sharing, j};
        sum += scores[j] * v[index_of(value, value_at, f)];
      }
      result[index_of(out, at, f)] = sum;
    }
  }
  return WICK_OK;
}
