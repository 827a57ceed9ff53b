#ifndef WICK_TESTS_CONFORMANCE_COMPARE_H_
#define WICK_TESTS_CONFORMANCE_COMPARE_H_

#include <string_view>

#include "gtest/gtest.h"
#include "tests/conformance/case.h"

namespace wick::test {

// Any NaN matches any other. Infinities and integers must be equal whatever the tolerance.
testing::AssertionResult ElementsMatch(std::string_view actual, const Elements& expected);

// Compares dtype, sizes, elements, and the strides that lead to an element.
testing::AssertionResult TensorMatches(const wick_tensor_t* actual, const Result& expected);

}  // namespace wick::test

#endif  // WICK_TESTS_CONFORMANCE_COMPARE_H_
