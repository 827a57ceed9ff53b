#include "tests/support/status.h"

namespace wick::test {

testing::AssertionResult HasStatus(wick_status_t actual, wick_status_t expected,
                                   std::string_view message) {
  const std::string_view given = actual == WICK_OK ? "" : wick_last_error();
  if (actual == expected && given == message) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << actual << " \"" << given << "\"; expected "
                                     << expected << " \"" << message << '"';
}

}  // namespace wick::test
