#include "shim/core/parallel.h"

#include "shim/core/pool.h"

static _Thread_local wick_pool_t* current;

wick_pool_t* wick_pool_enter(wick_pool_t* pool) {
  wick_pool_t* previous = current;
  current = pool && wick_pool_is_usable(pool) ? pool : NULL;
  return previous;
}

size_t wick_thread_count(void) { return current ? wick_pool_threads(current) : 1; }

void wick_parallel_for(size_t count, wick_task_t* task, const void* context) {
  wick_pool_t* const pool = current;
  if (!pool || count < 2) {
    for (size_t index = 0; index < count; index++) task(context, 0, index);
    return;
  }
  // The caller's tasks see what the workers' do.
  current = NULL;
  wick_pool_run(pool, count, task, context);
  current = pool;
}
