// Loops that the running model's threads share.

#ifndef WICK_SHIM_CORE_PARALLEL_H_
#define WICK_SHIM_CORE_PARALLEL_H_

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wick_pool wick_pool_t;

// Makes `pool`, which may be NULL, serve this thread's loops. Returns the one that did.
wick_pool_t* wick_pool_enter(wick_pool_t* pool);

// A task cannot fail and does not allocate. Its caller sets aside scratch for each `thread`.
typedef void wick_task_t(const void* context, size_t thread, size_t index);

// At least 1. A task's `thread` is below it. Ask outside the task: a loop inside one is not shared.
size_t wick_thread_count(void);

// Calls `task` once for each index below `count`, in any order, and returns when all are done.
void wick_parallel_for(size_t count, wick_task_t* task, const void* context);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_PARALLEL_H_
