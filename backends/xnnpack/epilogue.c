#include "backends/xnnpack/epilogue.h"

#include <math.h>

#include "shim/prelude/vector_math.h"

finish_t ISA(plan_finish)(const wick_epilogue_t* epilogue, bool clamp_late) {
  finish_t finish = {.clamp.scalar = {-INFINITY, INFINITY}};
  if (!epilogue) return finish;
  finish.pass = *epilogue;
  finish.residual = epilogue->residual ? wick_tensor_data(epilogue->residual) : NULL;
  finish.has_pass = clamp_late || epilogue->residual || epilogue->activation != WICK_IDENTITY;
  if (!finish.has_pass) {
    finish.clamp.scalar.min = epilogue->min;
    finish.clamp.scalar.max = epilogue->max;
  }
  return finish;
}

WICK_INLINE float activate(wick_activation_t activation, float x) {
  switch (activation) {
    case WICK_GELU:
      return 0.5F * x * (1.0F + wick_erff(x * 0.707106781F));
    case WICK_GELU_TANH:
      return 0.5F * x * (1.0F + wick_tanhf(0.797884561F * (x + 0.044715F * x * x * x)));
    case WICK_SILU:
      return x / (1.0F + wick_expf(-x));
    case WICK_HARDSWISH:
      return x * wick_clampf(x + 3.0F, 0.0F, 6.0F) * (1.0F / 6.0F);
    default:
      return x;
  }
}

// Inlined with a constant `activation`, it is a loop with no branch.
WICK_INLINE void activate_row(wick_activation_t activation, float* row, size_t count, float min,
                              float max) {
  for (size_t i = 0; i < count; i++) row[i] = wick_clampf(activate(activation, row[i]), min, max);
}

static void finish_row(const wick_epilogue_t* pass, float* restrict row,
                       const float* restrict residual, size_t count) {
  const float min = pass->min;
  const float max = pass->max;
  if (residual && pass->activation == WICK_IDENTITY) {
    for (size_t i = 0; i < count; i++) row[i] = wick_clampf(row[i] + residual[i], min, max);
    return;
  }
  if (residual) {
    for (size_t i = 0; i < count; i++) row[i] += residual[i];
  }
  switch (pass->activation) {
    case WICK_GELU:
      activate_row(WICK_GELU, row, count, min, max);
      break;
    case WICK_GELU_TANH:
      activate_row(WICK_GELU_TANH, row, count, min, max);
      break;
    case WICK_SILU:
      activate_row(WICK_SILU, row, count, min, max);
      break;
    case WICK_HARDSWISH:
      activate_row(WICK_HARDSWISH, row, count, min, max);
      break;
    default:
      activate_row(WICK_IDENTITY, row, count, min, max);
  }
}

void ISA(finish)(const finish_t* finish, float* out, size_t first, size_t rows, size_t columns,
                 size_t row_stride) {
  if (!finish->has_pass) return;
  if (columns == row_stride) {
    columns *= rows;
    rows = 1;
  }
  for (size_t at = first; rows; rows--, at += row_stride) {
    finish_row(&finish->pass, out + at, finish->residual ? finish->residual + at : NULL, columns);
  }
}
