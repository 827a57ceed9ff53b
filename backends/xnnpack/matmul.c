// Products of two activations. Each task packs a block of the right one, which keeps that in cache
// and the scratch small however large it is.

#include "backends/xnnpack/gemm.h"
#include "backends/xnnpack/tasks.h"
#include "shim/core/view.h"

enum { BLOCK_FLOATS = 64 << 10, MOST_ROWS = 840 };

typedef struct {
  const wick_tensor_t* a;
  const wick_tensor_t* b;
  const wick_tensor_t* out;
  size_t rows;  // Of a block.
  size_t columns;
  size_t blocks_down;
  size_t blocks_across;
  float* packed;  // A block for each thread.
  size_t packed_floats;
} plan_t;

static void run_block(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const size_t column = index % plan->blocks_across * plan->columns;
  const size_t row = index / plan->blocks_across % plan->blocks_down * plan->rows;
  const int64_t batch = (int64_t)(index / plan->blocks_across / plan->blocks_down);
  wick_tensor_t a = wick_view_select(plan->a, 0, batch);
  wick_tensor_t b = wick_view_select(plan->b, 0, batch);
  const wick_tensor_t out = wick_view_select(plan->out, 0, batch);
  const size_t n = (size_t)b.sizes[1];
  a.sizes[0] = (int64_t)smaller(plan->rows, (size_t)a.sizes[0] - row);
  a.offset += (int64_t)row * a.strides[0];
  b.sizes[1] = (int64_t)smaller(plan->columns, n - column);
  b.offset += (int64_t)column * b.strides[1];

  float* packed = plan->packed + thread * plan->packed_floats;
  ISA(pack)(last_matrix(&b), NULL, packed);
  ISA(multiply)(&(product_t){.a = last_matrix(&a),
                             .packed = packed,
                             .n = (size_t)b.sizes[1],
                             .out = (float*)wick_tensor_data(&out) + row * n + column,
                             .out_stride = n});
}

wick_status_t ISA(matmul)(const wick_tensor_t* a, const wick_tensor_t* b,
                          const wick_tensor_t* out) {
  WICK_SCOPED wick_tensor_t* left = NULL;
  WICK_TRY(ISA(with_dense_rows)(a, &left));
  const size_t m = (size_t)out->sizes[1];
  const size_t n = (size_t)out->sizes[2];
  const int64_t k = b->sizes[1];
  plan_t plan = {.a = left, .b = b, .out = out, .rows = even_step(m, MOST_ROWS, MR)};
  plan.columns = even_step(n, (size_t)(BLOCK_FLOATS / ((uint64_t)k + 1)), NR);
  plan.blocks_down = divide_up(m, plan.rows);
  plan.blocks_across = divide_up(n, plan.columns);

  const int64_t packed_floats = packed_count(k, (int64_t)plan.columns);
  WICK_SCOPED_BLOCK float* packed =
      wick_block_allocate((uint64_t)packed_floats, wick_thread_count() * sizeof(float));
  if (!packed) return WICK_OUT_OF_MEMORY;
  plan.packed = packed;
  plan.packed_floats = (size_t)packed_floats;
  share_tasks((size_t)out->sizes[0] * plan.blocks_down * plan.blocks_across,
              (uint64_t)wick_tensor_numel(out) * (uint64_t)k, run_block, &plan);
  return WICK_OK;
}
