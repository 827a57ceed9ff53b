// Attention one head and a block of queries at a time, so that the scores never leave the cache.

#include "backends/xnnpack/decoding.h"
#include "backends/xnnpack/gemm.h"
#include "backends/xnnpack/softmax.h"
#include "backends/xnnpack/tasks.h"
#include "shim/core/view.h"

enum { MOST_QUERIES = 6 * MR, GAP = 16 };

// What one thread works in.
typedef struct {
  size_t held_head;  // Whose keys and values are packed, plus 1.
  // The packed keys, the packed values, and a block's scores.
  _Alignas(64) float arrays[];
} workspace_t;

typedef struct {
  const wick_tensor_t* query;
  const wick_tensor_t* key;
  const wick_tensor_t* value;
  const wick_attention_t* options;
  const wick_tensor_t* out;
  size_t block_queries;
  size_t blocks;  // Of one head.
  size_t score_stride;
  size_t key_floats;
  size_t value_floats;
  char* workspaces;
  size_t workspace_bytes;
} plan_t;

static matrix_t head_of(const wick_tensor_t* tensor, int64_t batch, int64_t head) {
  const wick_tensor_t heads = wick_view_select(tensor, 0, batch);
  const wick_tensor_t one = wick_view_select(&heads, 0, head);
  return last_matrix(&one);
}

// A thread's tasks mostly follow one another, so it seldom has to pack a head twice.
static void hold_head(const plan_t* plan, workspace_t* work, int64_t batch, int64_t query_head) {
  const int64_t heads = plan->key->sizes[1];
  const int64_t head = query_head / (plan->query->sizes[1] / heads);
  const size_t number = (size_t)(batch * heads + head) + 1;
  if (work->held_head == number) return;
  work->held_head = number;
  ISA(pack)(transposed(head_of(plan->key, batch, head)), NULL, work->arrays);
  ISA(pack)(head_of(plan->value, batch, head), NULL, work->arrays + plan->key_floats);
}

static void attend(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  workspace_t* work = (workspace_t*)(plan->workspaces + thread * plan->workspace_bytes);
  const int64_t heads = plan->query->sizes[1];
  const int64_t head = (int64_t)(index / plan->blocks);
  const size_t first = index % plan->blocks * plan->block_queries;
  int64_t place[] = {head / heads, head % heads, (int64_t)first};
  hold_head(plan, work, place[0], place[1]);

  matrix_t queries = head_of(plan->query, place[0], place[1]);
  if (queries.columns) queries.data += first * queries.row_stride;
  queries.rows = smaller(plan->block_queries, queries.rows - first);
  const size_t keys = (size_t)plan->key->sizes[2];
  const size_t needed = plan->options->causal ? smaller(keys, first + queries.rows) : keys;
  float* scores = work->arrays + plan->key_floats + plan->value_floats;
  ISA(multiply)(&(product_t){.a = queries,
                             .packed = work->arrays,
                             .n = divide_up(needed, NR) * NR,
                             .out = scores,
                             .out_stride = plan->score_stride});

  float* out = (float*)wick_tensor_data(plan->out) + offset_of(plan->out, place);
  float factors[MOST_QUERIES];
  for (size_t row = 0; row < queries.rows; row++, place[2]++) {
    factors[row] = ISA(weigh_keys)(scores + row * plan->score_stride, keys, plan->options, place);
  }

  const size_t width = (size_t)plan->out->sizes[3];
  const size_t out_stride = (size_t)plan->out->strides[2];
  ISA(multiply)(&(product_t){.a = {scores, queries.rows, keys, plan->score_stride, 1},
                             .packed = work->arrays + plan->key_floats,
                             .n = width,
                             .out = out,
                             .out_stride = out_stride,
                             .most_depth = KEY_BLOCK});
  for (size_t row = 0; row < queries.rows; row++) {
    for (size_t j = 0; j < width; j++) out[row * out_stride + j] *= factors[row];
  }
}

wick_status_t ISA(attention)(const wick_tensor_t* query, const wick_tensor_t* key,
                             const wick_tensor_t* value, const wick_attention_t* options,
                             const wick_tensor_t* out) {
  WICK_SCOPED wick_tensor_t* queries = NULL;
  WICK_TRY(ISA(with_dense_rows)(query, &queries));
  if (is_decoding(queries, key, value)) return ISA(decode)(queries, key, value, options, out);

  const int64_t keys = key->sizes[2];
  const size_t tokens = (size_t)query->sizes[2];
  const size_t block_queries = even_step(tokens, MOST_QUERIES, MR);
  const int64_t key_floats = packed_count(key->sizes[3], keys);
  const int64_t value_floats = packed_count(keys, value->sizes[3]);
  // A broadcast operand may have any size. Below this one, the sums that follow cannot overflow.
  const int64_t most = INT64_C(1) << 48;
  const bool absurd = keys > most || key_floats > most || value_floats > most;
  const int64_t score_stride = absurd ? 0 : (keys + NR - 1) / NR * NR + GAP;
  const int64_t floats =
      absurd ? INT64_MAX / 8 : key_floats + value_floats + score_stride * (int64_t)block_queries;
  const uint64_t bytes = (sizeof(workspace_t) + (uint64_t)floats * sizeof(float) + 63) / 64 * 64;
  const size_t threads = wick_thread_count();
  WICK_SCOPED_BLOCK char* workspaces = wick_block_allocate(bytes, threads);
  if (!workspaces) return WICK_OUT_OF_MEMORY;
  for (size_t thread = 0; thread < threads; thread++) {
    ((workspace_t*)(workspaces + thread * bytes))->held_head = 0;
  }

  const plan_t plan = {.query = queries,
                       .key = key,
                       .value = value,
                       .options = options,
                       .out = out,
                       .block_queries = block_queries,
                       .blocks = divide_up(tokens, block_queries),
                       .score_stride = (size_t)score_stride,
                       .key_floats = (size_t)key_floats,
                       .value_floats = (size_t)value_floats,
                       .workspaces = workspaces,
                       .workspace_bytes = (size_t)bytes};
  share_tasks((size_t)(query->sizes[0] * query->sizes[1]) * plan.blocks,
              2 * (uint64_t)keys * (uint64_t)wick_tensor_numel(out), attend, &plan);
  return WICK_OK;
}
