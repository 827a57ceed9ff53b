// The forward recurrence of Graves and others. The states are the labels with a blank before,
// between and after them.

#include <math.h>

#include "backends/aten_lite/floats.h"
#include "backends/aten_lite/layers/layers.h"

static double log_sum(double a, double b, double c) {
  const double top = fmax(a, fmax(b, c));
  const double shift = top == -INFINITY ? 0.0 : top;
  return log(exp(a - shift) + exp(b - shift) + exp(c - shift)) + shift;
}

static int64_t class_of(const wick_transcript_t* transcript, int64_t state) {
  return state % 2 ? transcript->labels[state / 2] : transcript->blank;
}

// The log probability of getting to `state` from the step before, in which it is at `index`. A path
// stays, moves on by one, or jumps the blank between two different labels.
static double arrival(wick_floats_t alpha, int64_t index, const wick_transcript_t* transcript,
                      int64_t state) {
  const bool may_jump =
      state >= 2 && class_of(transcript, state) != class_of(transcript, state - 2);
  return log_sum(wick_floats_get(alpha, index),
                 state >= 1 ? wick_floats_get(alpha, index - 1) : -INFINITY,
                 may_jump ? wick_floats_get(alpha, index - 2) : -INFINITY);
}

double wick_lite_ctc(const wick_tensor_t* log_probs, const wick_transcript_t* transcript,
                     const wick_tensor_t* log_alpha) {
  const wick_floats_t scores = wick_floats(log_probs);
  const wick_floats_t alpha = wick_floats(log_alpha);
  const int64_t width = log_alpha->sizes[2];
  const int64_t start = transcript->entry * log_alpha->sizes[1] * width;
  for (int64_t i = 0; i < log_alpha->sizes[1] * width; i++) {
    wick_floats_set(alpha, start + i, -INFINITY);
  }
  const int64_t states = 2 * transcript->label_count + 1;
  if (transcript->steps == 0) return states == 1 ? 0.0 : INFINITY;

  for (int64_t step = 0; step < transcript->steps; step++) {
    const int64_t frame = (step * log_probs->sizes[1] + transcript->entry) * log_probs->sizes[2];
    // A path starts at the first blank or the first label.
    for (int64_t state = 0; state < states && (step > 0 || state < 2); state++) {
      const int64_t index = start + step * width + state;
      const double before = step ? arrival(alpha, index - width, transcript, state) : 0.0;
      wick_floats_set(alpha, index,
                      before + wick_floats_get(scores, frame + class_of(transcript, state)));
    }
  }
  const int64_t last = start + (transcript->steps - 1) * width + states - 1;
  return -log_sum(wick_floats_get(alpha, last),
                  states > 1 ? wick_floats_get(alpha, last - 1) : -INFINITY, -INFINITY);
}
