#include "shim/model/call.h"

#include <setjmp.h>

#include "shim/core/arena.h"
#include "shim/core/status.h"

static _Thread_local jmp_buf* escape;
static _Thread_local wick_status_t outcome;
static _Thread_local const wick_run_options_t* run_options;

wick_status_t wick_call_guarded(void (*code)(const void*), const void* context) {
  jmp_buf* const outer = escape;
  jmp_buf here;
  escape = &here;
  if (setjmp(here) == 0) {
    code(context);
    outcome = WICK_OK;
  }
  escape = outer;
  return outcome;
}

static void run(const void* context) {
  const wick_call_t* call = context;
  call->program->run(call->inputs, call->constants, call->outputs);
}

wick_status_t wick_call_program(const wick_call_t* call) {
  const wick_run_options_t* const outer = run_options;
  run_options = call->options;
  const wick_status_t status = wick_call_guarded(run, call);
  wick_run_step(WICK_NO_STEP);
  run_options = outer;
  return status;
}

void wick_run_step(int32_t step) {
  if (run_options->on_step) run_options->on_step(run_options->step_context, step);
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
