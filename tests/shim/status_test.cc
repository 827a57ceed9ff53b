#include "shim/core/status.h"

#include <string>
#include <thread>

#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using LastError = LeakCheckedTest;

TEST_F(LastError, IsCutShortAndNeedsNoMemory) {
  wick_set_error("%s", std::string(5000, 'x').c_str());
  EXPECT_EQ(wick_last_error(), std::string(1023, 'x'));
  EXPECT_EQ(allocator_.requests(), 0U);
}

#ifndef __EMSCRIPTEN__
TEST_F(LastError, BelongsToItsThread) {
  wick_set_error("here");
  std::thread([] {
    EXPECT_STREQ(wick_last_error(), "");
    wick_set_error("there");
  }).join();
  EXPECT_STREQ(wick_last_error(), "here");
}
#endif

}  // namespace
}  // namespace wick::test
