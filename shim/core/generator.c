#include "shim/core/generator.h"

#include "wick_shim.h"

static _Thread_local wick_generator_t* entered;
static _Thread_local wick_generator_t own;

wick_generator_t* wick_generator_enter(wick_generator_t* generator) {
  wick_generator_t* previous = entered;
  entered = generator;
  return previous;
}

wick_generator_t* wick_generator_current(void) { return entered ? entered : &own; }

void wick_thread_seed(uint64_t seed) { own = (wick_generator_t){.seed = seed}; }

// As in PyTorch, only the seed's low 32 bits count.
static void start(wick_generator_t* generator) {
  uint32_t word = (uint32_t)generator->seed;
  for (uint32_t i = 0; i < WICK_GENERATOR_WORDS; i++) {
    generator->words[i] = word;
    word = 1812433253U * (word ^ (word >> 30)) + i + 1;
  }
  generator->started = true;
}

static int after(int place, int steps) {
  return place + steps - (place + steps < WICK_GENERATOR_WORDS ? 0 : WICK_GENERATOR_WORDS);
}

uint32_t wick_generator_next32(wick_generator_t* generator) {
  if (!generator->started) start(generator);
  uint32_t* words = generator->words;
  const int place = generator->oldest;
  generator->oldest = after(place, 1);
  const uint32_t joined = (words[place] & 0x80000000U) | (words[generator->oldest] & 0x7FFFFFFFU);
  uint32_t bits = words[after(place, 397)] ^ (joined >> 1) ^ (joined & 1 ? 0x9908B0DFU : 0);
  words[place] = bits;
  bits ^= bits >> 11;
  bits ^= (bits << 7) & 0x9D2C5680U;
  bits ^= (bits << 15) & 0xEFC60000U;
  return bits ^ (bits >> 18);
}

uint64_t wick_generator_next64(wick_generator_t* generator) {
  const uint64_t high = wick_generator_next32(generator);
  return high << 32 | wick_generator_next32(generator);
}
