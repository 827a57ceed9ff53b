// Random choices among positions.

#include "backends/aten_lite/random/random.h"

void wick_lite_permutation(int64_t* values, size_t count) {
  wick_generator_t* generator = wick_generator_current();
  for (size_t i = 0; i < count; i++) values[i] = (int64_t)i;
  // Past this, the remainder of 32 bits is too biased, and PyTorch shuffles from the other end.
  const bool wide = count >= UINT32_MAX / 20;
  for (size_t i = 0; i + !wide < count; i++) {
    const size_t other = wide ? (size_t)(wick_generator_next64(generator) % (i + 1))
                              : i + wick_generator_next32(generator) % (count - i);
    const int64_t value = values[i];
    values[i] = values[other];
    values[other] = value;
  }
}

void wick_lite_pick_with_replacement(double* weights, size_t width, wick_dtype_t dtype,
                                     int64_t* picks, size_t count) {
  wick_generator_t* generator = wick_generator_current();
  double* bounds = weights;
  double sum = 0.0;
  for (size_t i = 0; i < width; i++) bounds[i] = sum = wick_rounded_to(dtype, sum + weights[i]);
  for (size_t i = 0; i < width; i++) bounds[i] = wick_rounded_to(dtype, bounds[i] / sum);
  for (size_t n = 0; n < count; n++) {
    const double sample = wick_unit_sample(generator, true);
    size_t low = 0;
    for (size_t high = width - 1; low < high;) {
      const size_t middle = low + (high - low) / 2;
      if (bounds[middle] < sample) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    picks[n] = (int64_t)low;
  }
}

static bool beats(const double* scores, uint32_t a, uint32_t b) {
  return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
}

static void sink(const double* scores, uint32_t* heap, size_t size, size_t place) {
  const uint32_t sinking = heap[place];
  for (size_t child = 2 * place + 1; child < size; child = 2 * place + 1) {
    child += child + 1 < size && beats(scores, heap[child + 1], heap[child]);
    if (!beats(scores, heap[child], sinking)) break;
    heap[place] = heap[child];
    place = child;
  }
  heap[place] = sinking;
}

void wick_lite_pick_by_race(double* weights, const double* waits, size_t width, wick_dtype_t dtype,
                            uint32_t* heap, int64_t* picks, size_t count) {
  double* scores = weights;
  for (size_t i = 0; i < width; i++) {
    // A wait can round to 0, which must not bring in a category that has no weight.
    scores[i] = weights[i] > 0.0 ? wick_rounded_to(dtype, weights[i] / waits[i]) : -1.0;
    heap[i] = (uint32_t)i;
  }
  for (size_t i = width / 2; i > 0; i--) sink(scores, heap, width, i - 1);
  for (size_t n = 0; n < count; n++) {
    picks[n] = heap[0];
    heap[0] = heap[width - n - 1];
    sink(scores, heap, width - n - 1, 0);
  }
}
