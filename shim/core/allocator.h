// The one source of Wick's memory.

#ifndef WICK_SHIM_CORE_ALLOCATOR_H_
#define WICK_SHIM_CORE_ALLOCATOR_H_

#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WICK_ALIGNMENT = 64 };

// No request may be larger, so adding a header or rounding up cannot overflow. It leaves a 32-bit
// target nearly all of its address space.
#define WICK_MAX_BYTES (SIZE_MAX - (SIZE_MAX >> 4))

static inline size_t wick_round_up(size_t value, size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Returns aligned memory, or NULL with the error set.
void* wick_allocate(size_t bytes);
void* wick_allocate_zeroed(size_t bytes);
// `bytes` is what was asked for.
void wick_deallocate(void* pointer, size_t bytes);
// Asks the default allocator to give its free pages back to the system.
void wick_trim_heap(void);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_ALLOCATOR_H_
