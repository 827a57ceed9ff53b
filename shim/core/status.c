#include "shim/core/status.h"

#include <stdio.h>

// Fixed, so that reporting a failed allocation needs none.
static _Thread_local char message[1024];

void wick_set_error_from(const char* format, va_list arguments) {
  (void)vsnprintf(message, sizeof message, format, arguments);
}

void wick_set_error(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  wick_set_error_from(format, arguments);
  va_end(arguments);
}

const char* wick_last_error(void) { return message; }
