// The source of random bits: the Mersenne Twister MT19937, as in PyTorch's CPU generator.

#ifndef WICK_SHIM_CORE_GENERATOR_H_
#define WICK_SHIM_CORE_GENERATOR_H_

#include <stdbool.h>

#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WICK_GENERATOR_WORDS = 624 };

// With all but `seed` zero, it is at that seed's start. So a model that draws nothing links none of
// the algorithm.
typedef struct {
  uint64_t seed;
  bool started;
  bool has_spare_normal;  // Normal samples come in pairs.
  double spare_normal;
  int oldest;
  uint32_t words[WICK_GENERATOR_WORDS];  // A ring.
} wick_generator_t;

// Makes `generator` current on this thread; NULL stands for the thread's own. Returns what was.
wick_generator_t* wick_generator_enter(wick_generator_t* generator);
wick_generator_t* wick_generator_current(void);

uint32_t wick_generator_next32(wick_generator_t* generator);
uint64_t wick_generator_next64(wick_generator_t* generator);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_CORE_GENERATOR_H_
