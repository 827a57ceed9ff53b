#ifndef WICK_SHIM_MODEL_CALL_H_
#define WICK_SHIM_MODEL_CALL_H_

#include "shim/prelude/program.h"

typedef struct {
  const wick_program_t* program;
  wick_tensor_t* const* inputs;
  wick_tensor_t* const* constants;
  wick_tensor_t** outputs;
  const wick_run_options_t* options;  // Never NULL, and with all of this release's fields.
} wick_call_t;

// Calls the program's generated code, and gives the status with which it ended or jumped out.
// An arena must be current, since a jump releases nothing.
wick_status_t wick_call_program(const wick_call_t* call);

// The same for a piece of generated code, on any thread.
wick_status_t wick_call_guarded(void (*code)(const void*), const void* context);

#endif  // WICK_SHIM_MODEL_CALL_H_
