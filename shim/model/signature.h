#ifndef WICK_SHIM_MODEL_SIGNATURE_H_
#define WICK_SHIM_MODEL_SIGNATURE_H_

#include "shim/core/tensor.h"
#include "shim/prelude/program.h"

// Checks the count, dtypes, ranks and sizes of a run's inputs.
wick_status_t wick_check_inputs(const wick_program_t* program, wick_tensor_t* const* inputs,
                                size_t count);

#endif  // WICK_SHIM_MODEL_SIGNATURE_H_
