// The threads of one model instance.

#ifndef WICK_SHIM_CORE_POOL_H_
#define WICK_SHIM_CORE_POOL_H_

#include <stdbool.h>

#include "shim/core/parallel.h"
#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

// `threads` counts the caller, and is at least 2.
wick_status_t wick_pool_create(size_t threads, wick_pool_t** out_pool);
void wick_pool_destroy(wick_pool_t* pool);

// False in the child of a fork, which inherits no threads.
bool wick_pool_is_usable(const wick_pool_t* pool);
size_t wick_pool_threads(wick_pool_t* pool);
void wick_pool_run(wick_pool_t* pool, size_t count, wick_task_t* task, const void* context);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_POOL_H_
