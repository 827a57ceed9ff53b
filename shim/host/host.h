// All that prints or touches files. The mobile profile has stripped.c in place of the rest.
//
// The shim gives these no status, so a failure sets the thread's message, and is printed too.

#ifndef WICK_SHIM_HOST_HOST_H_
#define WICK_SHIM_HOST_HOST_H_

#include "shim/core/tensor.h"

void wick_host_warn(const char* function, const char* file, uint32_t line, const char* message);
void wick_host_print(const wick_tensor_t* tensor, const char* title);
void wick_host_save(const wick_tensor_t* tensor, const char* prefix, const char* kernel,
                    const char* name);

#endif  // WICK_SHIM_HOST_HOST_H_
