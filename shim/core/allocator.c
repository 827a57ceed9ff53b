// For mmap and madvise.
#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#include "shim/core/allocator.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "shim/core/status.h"

static wick_allocator_t host;
static atomic_size_t held_bytes;

wick_status_t wick_set_allocator(const wick_allocator_t* allocator) {
  WICK_REQUIRE(held_bytes == 0,
               "wick_set_allocator: %zu bytes are in use; release every Wick object first",
               (size_t)held_bytes);
  if (!allocator) {
    memset(&host, 0, sizeof host);
    return WICK_OK;
  }
  WICK_REQUIRE(allocator->struct_size >= sizeof host,
               "wick_set_allocator: struct_size is %zu; set it to sizeof(wick_allocator_t)",
               allocator->struct_size);
  WICK_REQUIRE(!allocator->allocate == !allocator->release,
               "wick_set_allocator: one of allocate and release is NULL; give both or neither");
  host = *allocator;
  return WICK_OK;
}

static size_t padded(size_t bytes) { return wick_round_up(bytes ? bytes : 1, WICK_ALIGNMENT); }

// Large blocks get pages of their own, which go straight back to the system. Huge ones load faster,
// and spare a pass over the weights its page-table walks. Sanitizers watch only the C library's
// heap.
#if defined(__linux__) && !__has_feature(address_sanitizer)

enum { HUGE_PAGE = 2 << 20 };

static void* allocate_by_default(size_t bytes) {
  if (bytes < HUGE_PAGE) {
    // glibc's aligned_alloc will not reuse a block of the same size, so its heap would fill with
    // holes. The byte before the result says how far it is from the start.
    unsigned char* const start = malloc(bytes + WICK_ALIGNMENT);
    if (!start) return NULL;
    const size_t skipped = WICK_ALIGNMENT - (uintptr_t)start % WICK_ALIGNMENT;
    start[skipped - 1] = (unsigned char)skipped;
    return start + skipped;
  }
  if (bytes > WICK_MAX_BYTES) return NULL;
  const size_t length = wick_round_up(bytes, (size_t)getpagesize());
  char* const start =
      mmap(NULL, length + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return NULL;
  const size_t skipped = -(uintptr_t)start % HUGE_PAGE;
  if (skipped) munmap(start, skipped);
  munmap(start + skipped + length, HUGE_PAGE - skipped);
  madvise(start + skipped, length, MADV_HUGEPAGE);
  return start + skipped;
}

static void release_by_default(void* pointer, size_t bytes) {
  if (bytes < HUGE_PAGE) {
    unsigned char* const aligned = pointer;
    free(aligned - aligned[-1]);
  } else {
    munmap(pointer, bytes);
  }
}

#else

static void* allocate_by_default(size_t bytes) { return aligned_alloc(WICK_ALIGNMENT, bytes); }

static void release_by_default(void* pointer, size_t bytes) {
  (void)bytes;
  free(pointer);
}

#endif

void* wick_allocate(size_t bytes) {
  if (bytes > SIZE_MAX - WICK_ALIGNMENT) {
    wick_set_error("out of memory: %zu bytes do not fit in the address space", bytes);
    return NULL;
  }
  bytes = padded(bytes);
  const size_t before = atomic_fetch_add(&held_bytes, bytes);
  void* pointer = NULL;
  if (host.limit_bytes && (bytes > host.limit_bytes || before > host.limit_bytes - bytes)) {
    wick_set_error("out of memory: %zu more bytes on top of %zu; the limit is %zu", bytes, before,
                   host.limit_bytes);
  } else {
    pointer = host.allocate ? host.allocate(host.context, bytes, WICK_ALIGNMENT)
                            : allocate_by_default(bytes);
    if (!pointer) wick_set_error("out of memory: the allocator refused %zu bytes", bytes);
  }
  if (!pointer) atomic_fetch_sub(&held_bytes, bytes);
  return pointer;
}

void* wick_allocate_zeroed(size_t bytes) {
  void* pointer = wick_allocate(bytes);
  if (pointer) memset(pointer, 0, bytes);
  return pointer;
}

void wick_deallocate(void* pointer, size_t bytes) {
  if (!pointer) return;
  bytes = padded(bytes);
  if (host.release) {
    host.release(host.context, pointer, bytes);
  } else {
    release_by_default(pointer, bytes);
  }
  atomic_fetch_sub(&held_bytes, bytes);
}

void wick_trim_heap(void) {
#ifdef __GLIBC__
  if (!host.allocate) malloc_trim(0);
#endif
}
