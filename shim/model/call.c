#include "shim/model/call.h"

#include <setjmp.h>

#include "shim/core/arena.h"
#include "shim/core/status.h"

static _Thread_local jmp_buf* escape;
static _Thread_local wick_status_t outcome;

wick_status_t wick_call_program(const wick_program_t* program, wick_tensor_t* const* inputs,
                                wick_tensor_t* const* constants, wick_tensor_t** outputs) {
  jmp_buf* const outer = escape;
  jmp_buf here;
  escape = &here;
  if (setjmp(here) == 0) {
    program->run(inputs, constants, outputs);
    outcome = WICK_OK;
  }
  escape = outer;
  return outcome;
}

void wick_run_abandon(wick_status_t status) {
  outcome = status;
  longjmp(*escape, 1);
}

void wick_run_refuse(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  wick_set_error_from(format, arguments);
  va_end(arguments);
  wick_run_abandon(WICK_INVALID_ARGUMENT);
}

void* wick_run_allocate(size_t bytes) {
  void* pointer = wick_block_allocate(bytes, 1);
  if (!pointer) wick_run_abandon(WICK_OUT_OF_MEMORY);
  return pointer;
}

void wick_run_release(void* pointer) { wick_block_release(pointer); }
