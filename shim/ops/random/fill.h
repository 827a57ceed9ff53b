// Checks and fills that the random operators share. `generator` is the operator's argument.

#ifndef WICK_SHIM_OPS_RANDOM_FILL_H_
#define WICK_SHIM_OPS_RANDOM_FILL_H_

#include "backends/aten_lite/random/random.h"
#include "shim/ops/aten.h"

// That there is none: the shim has no way to make one.
wick_status_t wick_check_generator(const char* op, const void* generator);
// That `target` is bool, uint8, a signed integer or a floating dtype of 16 bits or more.
wick_status_t wick_check_number(const char* op, const wick_tensor_t* target);
// That every element is from `min` to `max`, and so is not NaN. `what` goes into the message.
wick_status_t wick_check_between(const char* op, const char* what, const wick_tensor_t* tensor,
                                 double min, double max);

// A complex tensor as its parts, along one more dimension. Any other is left as it is.
wick_status_t wick_real_parts(const char* op, const wick_tensor_t* tensor, wick_tensor_t* out_view);

// The bits in a floating dtype's significand.
int wick_significant_bits(wick_dtype_t dtype);
// The largest value of a real dtype, as far as int64 reaches.
int64_t wick_largest_integer(wick_dtype_t dtype);

wick_status_t wick_fill_uniform(const char* op, const wick_tensor_t* target, double from,
                                double to);
wick_status_t wick_fill_normal(const char* op, const wick_tensor_t* target, double mean,
                               double deviation);
// From `from` up to but not including `to`.
wick_status_t wick_fill_integers(const char* op, const wick_tensor_t* target, int64_t from,
                                 int64_t to);
wick_status_t wick_fill_bernoulli(const char* op, const wick_tensor_t* target, double p);

#endif  // WICK_SHIM_OPS_RANDOM_FILL_H_
