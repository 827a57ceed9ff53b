// Cutting a layer's work into tasks for threads.

#ifndef WICK_BACKENDS_XNNPACK_TASKS_H_
#define WICK_BACKENDS_XNNPACK_TASKS_H_

#include <stdint.h>

#include "shim/core/parallel.h"

// Several for each thread, so that the others can make up for a slow one.
enum { TASKS_PER_THREAD = 12 };

// In multiply-adds. Less than this costs more to hand over than to do.
enum { LEAST_TASK_WORK = 1 << 17 };

// This many pointers between two threads' scratch keep it on separate cache lines.
enum { APART = 32 };

static inline size_t divide_up(size_t count, size_t step) {
  return count / step + (count % step != 0);
}

// The step that cuts `count` into the fewest parts of about `most` or less, as evenly as multiples
// of `unit` can. It is never 0.
static inline size_t even_step(size_t count, size_t most, size_t unit) {
  const size_t units = count ? divide_up(count, unit) : 1;
  return divide_up(units, divide_up(units, most > unit ? most / unit : 1)) * unit;
}

// `work` is that of all the tasks together.
static inline void share_tasks(size_t count, uint64_t work, wick_task_t* task,
                               const void* context) {
  if (work > LEAST_TASK_WORK) {
    wick_parallel_for(count, task, context);
  } else {
    for (size_t index = 0; index < count; index++) task(context, 0, index);
  }
}

#endif  // WICK_BACKENDS_XNNPACK_TASKS_H_
