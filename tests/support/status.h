// Assertions on a status and the message that goes with it.

#ifndef WICK_TESTS_SUPPORT_STATUS_H_
#define WICK_TESTS_SUPPORT_STATUS_H_

#include <string_view>

#include "gtest/gtest.h"
#include "wick.h"

namespace wick::test {

// The message counts only for a failure.
testing::AssertionResult HasStatus(wick_status_t actual, wick_status_t expected,
                                   std::string_view message = "");

}  // namespace wick::test

#define EXPECT_OK(call) EXPECT_TRUE(::wick::test::HasStatus(call, WICK_OK))
#define ASSERT_OK(call) ASSERT_TRUE(::wick::test::HasStatus(call, WICK_OK))
#define EXPECT_FAILS(call, status, message) \
  EXPECT_TRUE(::wick::test::HasStatus(call, status, message))
#define EXPECT_INVALID(call, message) EXPECT_FAILS(call, WICK_INVALID_ARGUMENT, message)

#endif  // WICK_TESTS_SUPPORT_STATUS_H_
