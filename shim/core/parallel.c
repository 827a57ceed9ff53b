#include "shim/core/parallel.h"

size_t wick_thread_count(void) { return 1; }

void wick_parallel_for(size_t count, wick_task_t* task, const void* context) {
  for (size_t index = 0; index < count; index++) task(context, 0, index);
}
