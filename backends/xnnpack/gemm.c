#include "backends/xnnpack/gemm.h"

#include <math.h>

#include "backends/xnnpack/panel.h"
#include "backends/xnnpack/tasks.h"
#include "shim/core/copy.h"

// A block of `a` and one of the output stay in the second cache while the panels go by.
enum { MOST_ROWS = 210, MOST_COLUMNS = 256, BLOCK_FLOATS = 84 << 10 };

void ISA(set_epilogue)(product_t* product, const wick_epilogue_t* epilogue, finish_t* storage) {
  wick_epilogue_t rest = *epilogue;
  rest.residual = NULL;
  *storage = ISA(plan_finish)(&rest, false);
  const bool does_nothing = !storage->has_pass && rest.min == -INFINITY && rest.max == INFINITY;
  product->finish = does_nothing ? NULL : storage;
  product->residual = epilogue->residual ? wick_tensor_data(epilogue->residual) : NULL;
}

static size_t depth_step(const product_t* product) {
  return even_step(product->a.columns, product->most_depth ? product->most_depth : MOST_DEPTH, 1);
}

// `panel` has the block of `a`, which holds the terms from `term` on.
static void add_terms(const product_t* product, panel_t panel, size_t row, size_t term,
                      span_t columns) {
  const size_t panel_stride = (product->a.columns + 1) * NR;
  const size_t end = columns.first + columns.count;
  const bool is_last = term + panel.depth == product->a.columns;
  const finish_t* finish = product->finish;
  panel.clamp = is_last && finish && !finish->has_pass ? &finish->clamp : NULL;
  panel.out_stride = product->out_stride;
  const float* addend = term ? product->out : product->residual;
  for (size_t column = columns.first; column < end; column += panel.columns) {
    const float* start = product->packed + column / NR * panel_stride;
    const size_t first = row * product->out_stride + column;
    panel.bias = is_last ? start : NULL;
    panel.weights = start + (term + 1) * NR;
    panel.addend = addend ? addend + first : NULL;
    panel.out = product->out + first;
    if (panel.rows == 1 && end - column >= (size_t)ROW_PANELS * NR) {
      panel.columns = (size_t)ROW_PANELS * NR;
      ISA(multiply_row)(&panel, panel_stride);
    } else {
      panel.columns = smaller(NR, end - column);
      panel.next_weights = column + NR < product->n ? panel.weights + panel_stride : NULL;
      ISA(multiply_panel)(&panel);
    }
  }
}

// `gathered` is room for a block of `a`, if it has to be gathered.
static void multiply_block(const product_t* product, span_t rows, span_t columns, float* gathered) {
  const size_t k = product->a.columns;
  const size_t step = depth_step(product);
  size_t term = 0;
  do {
    panel_t panel = {.a = product->packed, .rows = rows.count, .depth = smaller(step, k - term)};
    if (product->gather) {
      product->gather(product->gather_context, rows, (span_t){term, panel.depth}, gathered);
      panel.a = gathered;
      panel.a_stride = panel.depth;
    } else if (k) {
      panel.a = product->a.data + rows.first * product->a.row_stride + term;
      panel.a_stride = product->a.row_stride;
    }
    add_terms(product, panel, rows.first, term, columns);
    term += step;
  } while (term < k);
  if (!product->finish) return;
  ISA(finish)(product->finish, product->out, rows.first * product->out_stride + columns.first,
              rows.count, columns.count, product->out_stride);
}

typedef struct {
  const product_t* product;
  size_t rows;  // Of a block.
  size_t columns;
  size_t blocks_across;
  size_t blocks;
  float* gathered;  // A block for each thread.
} plan_t;

static plan_t plan_blocks(const product_t* product, size_t threads) {
  const size_t m = product->a.rows;
  const size_t n = product->n;
  const size_t depth = depth_step(product);
  // With one row there is no block to keep, so each group of panels is read from end to end.
  size_t columns = m == 1 ? (size_t)ROW_PANELS * NR : even_step(n, MOST_COLUMNS, NR);
  // Shallow products are bound by their stores, so their whole block should be in the first cache.
  const size_t budget = depth <= 32 || product->gather ? BLOCK_FLOATS / 4 : BLOCK_FLOATS;
  size_t rows = even_step(m, smaller(MOST_ROWS, budget / (depth <= 32 ? 4 * columns : depth)), MR);
  while (threads > 1 && m > 1 &&
         divide_up(m, rows) * divide_up(n, columns) < threads * TASKS_PER_THREAD &&
         rows * columns * (uint64_t)product->a.columns > LEAST_TASK_WORK) {
    // Each block of columns gathers its own rows.
    if (columns > (product->gather ? 2 * rows : rows / 4) && columns > NR) {
      columns = even_step(n, columns / 2, NR);
    } else if (rows > 2 * MR) {
      rows = even_step(m, rows / 2, MR);
    } else {
      break;
    }
  }
  const size_t across = divide_up(n, columns);
  return (plan_t){product, rows, columns, across, across * divide_up(m, rows), NULL};
}

static void run_block(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const product_t* product = plan->product;
  const size_t row = index / plan->blocks_across * plan->rows;
  const size_t column = index % plan->blocks_across * plan->columns;
  float* gathered =
      product->gather ? plan->gathered + thread * plan->rows * depth_step(product) : NULL;
  multiply_block(product, (span_t){row, smaller(plan->rows, product->a.rows - row)},
                 (span_t){column, smaller(plan->columns, product->n - column)}, gathered);
}

void ISA(multiply)(const product_t* product) {
  const plan_t plan = plan_blocks(product, 1);
  for (size_t index = 0; index < plan.blocks; index++) run_block(&plan, 0, index);
}

wick_status_t ISA(gemm)(const product_t* product) {
  const size_t threads = wick_thread_count();
  plan_t plan = plan_blocks(product, threads);
  WICK_SCOPED_BLOCK float* gathered = NULL;
  if (product->gather) {
    gathered = wick_block_allocate(threads * plan.rows, depth_step(product) * sizeof(float));
    if (!gathered) return WICK_OUT_OF_MEMORY;
    plan.gathered = gathered;
  }
  // A product with few rows takes as long as reading its weights does.
  const uint64_t work = (uint64_t)(product->a.rows + MR) * product->n * product->a.columns;
  share_tasks(plan.blocks, work, run_block, &plan);
  return WICK_OK;
}

wick_status_t ISA(with_dense_rows)(const wick_tensor_t* tensor, wick_tensor_t** out_tensor) {
  const int last = tensor->rank - 1;
  const bool dense = tensor->sizes[last] <= 1 || tensor->strides[last] == 1;
  return dense ? wick_tensor_alias(tensor, out_tensor) : wick_tensor_clone(tensor, out_tensor);
}
