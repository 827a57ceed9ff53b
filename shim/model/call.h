#ifndef WICK_SHIM_MODEL_CALL_H_
#define WICK_SHIM_MODEL_CALL_H_

#include "shim/prelude/program.h"

// Calls the program's generated code, and gives the status with which it ended or jumped out.
// An arena must be current, since a jump releases nothing.
wick_status_t wick_call_program(const wick_program_t* program, wick_tensor_t* const* inputs,
                                wick_tensor_t* const* constants, wick_tensor_t** outputs);

#endif  // WICK_SHIM_MODEL_CALL_H_
