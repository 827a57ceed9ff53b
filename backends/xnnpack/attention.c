// Attention one head and a few queries at a time, so that the scores never leave the cache.

#include <math.h>

#include "backends/xnnpack/gemm.h"
#include "shim/core/view.h"
#include "shim/prelude/vector_math.h"

enum { QUERY_BLOCK = 4 * MR };

// Sums over keys go a block at a time. In one running sum, a long run of like terms, such as
// silence in audio, would all round the same way.
enum { KEY_BLOCK = 128 };

static wick_tensor_t select_head(const wick_tensor_t* tensor, int64_t batch, int64_t head) {
  const wick_tensor_t heads = wick_view_select(tensor, 0, batch);
  return wick_view_select(&heads, 0, head);
}

// `mask` is NULL or one head's.
static void scale_and_mask(float* restrict scores, size_t count, float scale,
                           const wick_tensor_t* mask, size_t query) {
  for (size_t i = 0; i < count; i++) scores[i] *= scale;
  if (!mask) return;
  const size_t first = query * (size_t)mask->strides[0];
  const size_t step = (size_t)mask->strides[1];
  if (mask->dtype == WICK_BOOL) {
    const uint8_t* seen = (const uint8_t*)wick_tensor_data(mask) + first;
    for (size_t i = 0; i < count; i++) scores[i] += seen[i * step] ? 0.0F : -INFINITY;
  } else {
    const float* bias = (const float*)wick_tensor_data(mask) + first;
    for (size_t i = 0; i < count; i++) scores[i] += bias[i * step];
  }
}

static float largest(const float* values, size_t count) {
  // A lane for each column of a panel lets the compiler vectorise without reordering.
  float lanes[NR];
  for (size_t j = 0; j < NR; j++) lanes[j] = -INFINITY;
  size_t i = 0;
  for (; i + NR <= count; i += NR) {
    for (size_t j = 0; j < NR; j++) lanes[j] = lanes[j] < values[i + j] ? values[i + j] : lanes[j];
  }
  float best = -INFINITY;
  for (size_t j = 0; j < NR; j++) best = best < lanes[j] ? lanes[j] : best;
  for (; i < count; i++) best = best < values[i] ? values[i] : best;
  return best;
}

// Writes the log of the sum unless `log_sum` is NULL. A row that is all masked gives zeros for
// both, as in PyTorch.
static void softmax(float* scores, size_t count, float* log_sum) {
  const float top = largest(scores, count);
  const float shift = top == -INFINITY ? 0.0F : top;
  float sum = 0.0F;
  for (size_t first = 0; first < count; first += KEY_BLOCK) {
    const size_t end = smaller(count, first + KEY_BLOCK);
    float part = 0.0F;
#pragma clang loop vectorize(enable)
    for (size_t i = first; i < end; i++) {
      scores[i] = wick_expf(scores[i] - shift);
      part += scores[i];
    }
    sum += part;
  }
  if (log_sum) *log_sum = sum == 0.0F ? 0.0F : shift + logf(sum);
  const float scale = sum == 0.0F ? 0.0F : 1.0F / sum;
  for (size_t i = 0; i < count; i++) scores[i] *= scale;
}

// `log_sums` is NULL or one head's.
static float* log_sum_of(const wick_tensor_t* log_sums, size_t query) {
  if (!log_sums) return NULL;
  return (float*)wick_tensor_data(log_sums) + query * (size_t)log_sums->strides[0];
}

typedef struct {
  size_t keys;
  float* packed_keys;
  float* packed_values;  // A packed matrix for each block of keys.
  size_t values_step;    // From one of those to the next.
  float* scores;         // [QUERY_BLOCK][keys]
  float* part;           // [QUERY_BLOCK][the size of a value]
} workspace_t;

// With no keys there is still one block, whose product is zeros.
static size_t key_blocks(size_t keys) { return keys ? (keys - 1) / KEY_BLOCK + 1 : 1; }

static void pack_values(matrix_t values, const workspace_t* work) {
  for (size_t index = 0; index < key_blocks(work->keys); index++) {
    matrix_t block = values;
    if (index) block.data += index * KEY_BLOCK * values.row_stride;
    block.rows = smaller(KEY_BLOCK, work->keys - index * KEY_BLOCK);
    ISA(pack)(block, NULL, NR, work->packed_values + index * work->values_step);
  }
}

// Multiplies the first `rows` of the scores by the values, which have `width` elements each.
static void weigh_values(const workspace_t* work, size_t rows, size_t width, float* out,
                         size_t out_stride) {
  const finish_t plain = ISA(plan_finish)(NULL, false);
  matrix_t weights = {work->scores, rows, smaller(KEY_BLOCK, work->keys), work->keys, 1};
  ISA(gemm)(weights, work->packed_values, width, &plain, out, out_stride);
  for (size_t index = 1; index < key_blocks(work->keys); index++) {
    weights.data += KEY_BLOCK;
    weights.columns = smaller(KEY_BLOCK, work->keys - index * KEY_BLOCK);
    const float* values = work->packed_values + index * work->values_step;
    ISA(gemm)(weights, values, width, &plain, work->part, width);
    for (size_t i = 0; i < rows; i++) {
      for (size_t j = 0; j < width; j++) out[i * out_stride + j] += work->part[i * width + j];
    }
  }
}

static void attend(matrix_t queries, const workspace_t* work, const wick_attention_t* options,
                   const wick_tensor_t* out) {
  const finish_t plain = ISA(plan_finish)(NULL, false);
  const size_t keys = work->keys;
  const size_t out_stride = (size_t)out->strides[0];
  for (size_t first = 0; first < queries.rows; first += QUERY_BLOCK) {
    matrix_t block = queries;
    block.data += first * queries.row_stride;
    block.rows = smaller(QUERY_BLOCK, queries.rows - first);
    const size_t needed = options->causal ? smaller(keys, first + block.rows) : keys;
    ISA(gemm)(block, work->packed_keys, needed, &plain, work->scores, keys);

    for (size_t row = 0; row < block.rows; row++) {
      float* scores = work->scores + row * keys;
      const size_t seen = options->causal ? smaller(keys, first + row + 1) : keys;
      scale_and_mask(scores, seen, (float)options->scale, options->mask, first + row);
      softmax(scores, seen, log_sum_of(options->log_sums, first + row));
      for (size_t i = seen; i < keys; i++) scores[i] = 0.0F;
    }

    float* target = (float*)wick_tensor_data(out) + first * out_stride;
    weigh_values(work, block.rows, (size_t)out->sizes[1], target, out_stride);
  }
}

wick_status_t ISA(attention)(const wick_tensor_t* query, const wick_tensor_t* key,
                             const wick_tensor_t* value, const wick_attention_t* options,
                             const wick_tensor_t* out) {
  const int64_t keys = key->sizes[2];
  WICK_SCOPED wick_tensor_t* queries = NULL;
  WICK_TRY(ISA(with_dense_rows)(query, &queries));
  WICK_SCOPED_BLOCK float* packed_keys =
      wick_block_allocate((uint64_t)packed_count(key->sizes[3], keys, NR), sizeof(float));
  const int64_t width = value->sizes[3];
  const uint64_t values_step =
      (uint64_t)packed_count(keys < KEY_BLOCK ? keys : KEY_BLOCK, width, NR);
  WICK_SCOPED_BLOCK float* packed_values =
      wick_block_allocate(values_step, key_blocks((size_t)keys) * sizeof(float));
  WICK_SCOPED_BLOCK float* scores =
      wick_block_allocate((uint64_t)keys, QUERY_BLOCK * sizeof(float));
  WICK_SCOPED_BLOCK float* part = wick_block_allocate((uint64_t)width, QUERY_BLOCK * sizeof(float));
  if (!packed_keys || !packed_values || !scores || !part) return WICK_OUT_OF_MEMORY;
  const workspace_t work = {(size_t)keys,        packed_keys, packed_values,
                            (size_t)values_step, scores,      part};

  const int64_t sharing = query->sizes[1] / key->sizes[1];
  for (int64_t batch = 0; batch < query->sizes[0]; batch++) {
    for (int64_t head = 0; head < query->sizes[1]; head++) {
      if (head % sharing == 0) {
        const wick_tensor_t head_keys = select_head(key, batch, head / sharing);
        const wick_tensor_t head_values = select_head(value, batch, head / sharing);
        ISA(pack)(transposed(last_matrix(&head_keys)), NULL, NR, packed_keys);
        pack_values(last_matrix(&head_values), &work);
      }
      wick_attention_t head_options = *options;
      wick_tensor_t head_mask;
      if (options->mask) {
        head_mask = select_head(options->mask, batch, head);
        head_options.mask = &head_mask;
      }
      wick_tensor_t head_log_sums;
      if (options->log_sums) {
        head_log_sums = select_head(options->log_sums, batch, head);
        head_options.log_sums = &head_log_sums;
      }
      const wick_tensor_t head_queries = select_head(queries, batch, head);
      const wick_tensor_t head_out = select_head(out, batch, head);
      attend(last_matrix(&head_queries), &work, &head_options, &head_out);
    }
  }
  return WICK_OK;
}
