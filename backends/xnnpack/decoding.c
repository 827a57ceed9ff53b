#include "backends/xnnpack/decoding.h"

#include "backends/xnnpack/softmax.h"
#include "backends/xnnpack/tasks.h"
#include "backends/xnnpack/vector.h"
#include "shim/core/allocator.h"

// Independent sums, enough to hide the latency of each.
enum { CHAINS = 4 };

typedef struct {
  const wick_tensor_t* query;
  const wick_tensor_t* key;
  const wick_tensor_t* value;
  const wick_attention_t* options;
  const wick_tensor_t* out;
  float* scores;  // A row for each thread.
} plan_t;

static void score_keys(const float* query, size_t features, const float* keys, size_t stride,
                       size_t count, float* scores) {
  for (size_t first = 0; first < count; first += CHAINS) {
    const float* rows[CHAINS];
    vector_t sums[CHAINS];
    UNROLLED for (size_t i = 0; i < CHAINS; i++) {
      rows[i] = keys + smaller(first + i, count - 1) * stride;
      sums[i] = 0;
    }
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < features; j += LANES) {
      const vector_t part = load(query + j);
      UNROLLED for (size_t i = 0; i < CHAINS; i++) {
        sums[i] = multiply_add(part, load(rows[i] + j), sums[i]);
      }
    }
    UNROLLED for (size_t i = 0; i < CHAINS; i++) scores[first + i] = sum_of_lanes(sums[i]);
  }
}

// Adds `vectors` of the weighted values, times `factor`, to `out`.
WICK_INLINE void add_values(size_t vectors, const float* weights, size_t count, const float* values,
                            size_t stride, float factor, float* out) {
  vector_t sums[CHAINS];
  UNROLLED for (size_t j = 0; j < vectors; j++) sums[j] = 0;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i++) {
    UNROLLED for (size_t j = 0; j < vectors; j++) {
      sums[j] = multiply_add(weights[i], load(values + i * stride + j * LANES), sums[j]);
    }
  }
  UNROLLED for (size_t j = 0; j < vectors; j++) {
    store(out + j * LANES, multiply_add(sums[j], factor, load(out + j * LANES)));
  }
}

static void attend(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const int64_t* sizes = plan->query->sizes;
  const int64_t row = (int64_t)index / sizes[2];
  const int64_t place[] = {row / sizes[1], row % sizes[1], (int64_t)index % sizes[2]};
  const int64_t shared[] = {place[0], place[1] / (sizes[1] / plan->key->sizes[1]), 0};
  const size_t keys = (size_t)plan->key->sizes[2];
  float* scores = plan->scores + thread * wick_round_up(keys, NR);

  score_keys((const float*)wick_tensor_data(plan->query) + offset_of(plan->query, place),
             (size_t)sizes[3],
             (const float*)wick_tensor_data(plan->key) + offset_of(plan->key, shared),
             (size_t)plan->key->strides[2], keys, scores);
  const float factor = ISA(weigh_keys)(scores, keys, plan->options, place);

  const float* values =
      (const float*)wick_tensor_data(plan->value) + offset_of(plan->value, shared);
  const size_t stride = (size_t)plan->value->strides[2];
  const size_t width = (size_t)plan->value->sizes[3];
  float* out = (float*)wick_tensor_data(plan->out) + offset_of(plan->out, place);
  for (size_t j = 0; j < width; j += LANES) store(out + j, 0);
  // A block's values stay in the first cache between the passes over them.
  for (size_t first = 0; first < keys; first += KEY_BLOCK / 2) {
    const size_t count = smaller(KEY_BLOCK / 2, keys - first);
    const float* block = values + first * stride;
    size_t j = 0;
    for (; j + (size_t)CHAINS * LANES <= width; j += (size_t)CHAINS * LANES) {
      add_values(CHAINS, scores + first, count, block + j, stride, factor, out + j);
    }
    for (; j < width; j += LANES) {
      add_values(1, scores + first, count, block + j, stride, factor, out + j);
    }
  }
}

wick_status_t ISA(decode)(const wick_tensor_t* query, const wick_tensor_t* key,
                          const wick_tensor_t* value, const wick_attention_t* options,
                          const wick_tensor_t* out) {
  const uint64_t keys = (uint64_t)key->sizes[2];
  WICK_SCOPED_BLOCK float* scores =
      wick_block_allocate((keys + NR - 1) / NR, wick_thread_count() * NR * sizeof(float));
  if (!scores) return WICK_OUT_OF_MEMORY;
  const plan_t plan = {query, key, value, options, out, scores};
  // It is bound by memory, where an element costs as much as several multiply-adds.
  share_tasks((size_t)(query->sizes[0] * query->sizes[1] * query->sizes[2]),
              8 * keys * (uint64_t)wick_tensor_numel(out), attend, &plan);
  return WICK_OK;
}
