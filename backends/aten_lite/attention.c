#include <math.h>

#include "backends/aten_lite/aten_lite.h"
#include "backends/aten_lite/floats.h"

// The index of element [batch, head, token, last] from the tensor's first.
static int64_t index_of(const wick_tensor_t* tensor, const int64_t* at, int64_t last) {
  const int64_t* strides = tensor->strides;
  return at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2] + last * strides[3];
}

static double mask_bias(const wick_tensor_t* mask, const int64_t* query_at, int64_t key) {
  if (!mask) return 0.0;
  const int64_t index = index_of(mask, query_at, key);
  if (mask->dtype != WICK_BOOL) return wick_floats_get(wick_floats(mask), index);
  return ((const uint8_t*)wick_tensor_data(mask))[index] ? 0.0 : -INFINITY;
}

// Returns the log of the sum. A row that is all masked gives zeros for both, as in PyTorch.
static double softmax(double* scores, int64_t count) {
  double top = -INFINITY;
  for (int64_t i = 0; i < count; i++) top = fmax(top, scores[i]);
  const double shift = top == -INFINITY ? 0.0 : top;
  double sum = 0.0;
  for (int64_t i = 0; i < count; i++) {
    scores[i] = exp(scores[i] - shift);
    sum += scores[i];
  }
  if (sum == 0.0) return 0.0;
  for (int64_t i = 0; i < count; i++) scores[i] /= sum;
  return shift + log(sum);
}

wick_status_t wick_lite_attention(const wick_tensor_t* query, const wick_tensor_t* key,
                                  const wick_tensor_t* value, const wick_attention_t* options,
                                  const wick_tensor_t* out) {
  const int64_t keys = key->sizes[2];
  WICK_SCOPED_BLOCK double* scores = wick_block_allocate((uint64_t)keys, sizeof(double));
  if (!scores) return WICK_OUT_OF_MEMORY;
  const wick_floats_t q = wick_floats(query);
  const wick_floats_t k = wick_floats(key);
  const wick_floats_t v = wick_floats(value);
  const wick_floats_t result = wick_floats(out);

  const int64_t sharing = query->sizes[1] / key->sizes[1];
  const int64_t grid[] = {query->sizes[0], query->sizes[1], query->sizes[2], 1};
  for (int64_t at[4] = {0}; at[0] < grid[0]; wick_next_pixel(at, grid)) {
    const int64_t seen = options->causal && at[2] < keys ? at[2] + 1 : keys;
    for (int64_t j = 0; j < seen; j++) {
      const int64_t key_at[] = {at[0], at[1] / sharing, j};
      double dot = 0.0;
      for (int64_t f = 0; f < key->sizes[3]; f++) {
        dot += wick_floats_get(q, index_of(query, at, f)) *
               wick_floats_get(k, index_of(key, key_at, f));
      }
      scores[j] = dot * options->scale + mask_bias(options->mask, at, j);
    }
    const double log_sum = softmax(scores, seen);
    if (options->log_sums) {
      wick_floats_set(wick_floats(options->log_sums), index_of(options->log_sums, at, 0), log_sum);
    }
    // As in PyTorch, a weight of 0 does not hide a value that is not finite.
    for (int64_t j = seen; j < keys; j++) scores[j] = 0.0;
    for (int64_t f = 0; f < value->sizes[3]; f++) {
      double sum = 0.0;
      for (int64_t j = 0; j < keys; j++) {
        const int64_t value_at[] = {at[0], at[1] / sharing, j};
        sum += scores[j] * wick_floats_get(v, index_of(value, value_at, f));
      }
      wick_floats_set(result, index_of(out, at, f), sum);
    }
  }
  return WICK_OK;
}
