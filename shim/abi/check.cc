// The library's only C++. It is a file of its own so that only its callers link it.

#include <stdexcept>

#include "shim/core/status.h"
#include "wick_shim.h"

void aoti_torch_check(bool condition, const char* function, const char* file, uint32_t line,
                      const char* message) {
  if (condition) return;
  wick_set_error("%s (in %s at %s:%" PRIu32 ")", message, function, file, line);
  throw std::runtime_error(wick_last_error());
}
