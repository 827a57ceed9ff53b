// Runs a generated loop nest on the model's threads, with the widest vectors that the processor
// has. exporter/loops.py writes the calls.

#ifndef WICK_SHIM_PRELUDE_LOOPS_H_
#define WICK_SHIM_PRELUDE_LOOPS_H_

#include "program.h"

namespace wick {
namespace {

// The scratch that `count` items take, in whole cache lines.
template <typename T>
uint64_t room(int64_t count) {
  return (static_cast<uint64_t>(count) * sizeof(T) + 63) / 64 * 64;
}

// One thread's share of a nest. The steps of its outer loops are numbered in order, as one loop's.
struct Part {
  char* scratch;
  int64_t begin;
  int64_t end;

  // The bounds of one of those loops. Each of its turns is `stride` steps, from step `base` on.
  [[gnu::always_inline]] int64_t first(int64_t base, int64_t stride) const {
    return begin > base ? (begin - base) / stride : 0;
  }
  [[gnu::always_inline]] int64_t limit(int64_t base, int64_t stride, int64_t size) const {
    const int64_t reach = (end - base + stride - 1) / stride;
    return reach < size ? reach : size;
  }

  template <typename T>
  [[gnu::always_inline]] T* take(int64_t count) {
    T* items = reinterpret_cast<T*>(scratch);
    scratch += room<T>(count);
    return items;
  }
};

// The nest is copied so that no store can be thought to change the pointers that it holds.
#define WICK_VERSION(name, attributes)                                                   \
  template <typename Nest>                                                               \
  attributes void name(const void* context, void* scratch, int64_t begin, int64_t end) { \
    const Nest nest = *static_cast<const Nest*>(context);                                \
    nest(Part{static_cast<char*>(scratch), begin, end});                                 \
  }
WICK_VERSION(run_baseline, )
#ifdef __x86_64__
// FMA serves only explicit calls: the compiler's flags forbid contraction.
WICK_VERSION(run_avx2, [[gnu::target("avx2,fma")]])
WICK_VERSION(run_avx512, [[gnu::target("avx2,fma,avx512f,avx512vl,avx512bw,avx512dq")]])
#endif

// `nest` must be always_inline, or each version would call the same code.
template <typename Nest>
void share(int64_t count, double step_cost, uint64_t scratch_bytes, const Nest& nest) {
  wick_part_t* part = run_baseline<Nest>;
#ifdef __x86_64__
  const int bits = wick_run_vector_bits();
  if (bits >= 256) part = bits >= 512 ? run_avx512<Nest> : run_avx2<Nest>;
#endif
  wick_run_share(part, &nest, count, step_cost, scratch_bytes);
}

}  // namespace
}  // namespace wick

#endif  // WICK_SHIM_PRELUDE_LOOPS_H_
