#include "shim/prelude/vector_math.h"

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Limits = std::numeric_limits<float>;
using VectorMath = LeakCheckedTest;

constexpr double kStatedBound = 5e-7;

// A spread over all floats, NaNs too, and every float near where a function changes its method.
std::vector<float> Arguments() {
  std::vector<float> arguments;
  for (uint32_t bits = 0; bits < 0x80000000U; bits += 4099)
    arguments.push_back(std::bit_cast<float>(bits));
  for (const float edge :
       {2e-42F, Limits::min(), 0.34657359F, 3.92F, 9.02F, 87.336544F, 88.722839F, 89.0F, 103.27893F,
        103.97208F, 104.0F, 1.8446744e19F, Limits::infinity()}) {
    const auto middle = std::bit_cast<uint32_t>(edge);
    for (uint32_t bits = middle - 1400; bits < middle + 1400; bits++)
      arguments.push_back(std::bit_cast<float>(bits));
  }
  for (size_t i = 0, count = arguments.size(); i < count; i++) arguments.push_back(-arguments[i]);
  return arguments;
}

bool Agrees(float actual, double exact) {
  const auto rounded = static_cast<float>(exact);
  if (std::isnan(exact)) return std::isnan(actual);
  if (std::isinf(rounded)) return actual == rounded;
  // A subnormal result cannot meet a relative bound, so it may be one step further off.
  const double step = std::abs(exact) < Limits::min() && exact != 0 ? Limits::denorm_min() : 0;
  return std::signbit(actual) == std::signbit(exact) &&
         std::abs(actual - exact) <= kStatedBound * std::abs(exact) + step;
}

// In a loop of its own, as callers use them, so that the vectorised form is the one under test.
template <float (*function)(float)>
void ExpectAgreement(double (*exact)(double)) {
  const std::vector<float> arguments = Arguments();
  std::vector<float> results(arguments.size());
  for (size_t i = 0; i < arguments.size(); i++) results[i] = function(arguments[i]);
  for (size_t i = 0; i < arguments.size(); i++) {
    if (!Agrees(results[i], exact(arguments[i]))) {
      FAIL() << "at " << arguments[i] << ": " << results[i] << "; expected " << exact(arguments[i]);
    }
  }
}

TEST_F(VectorMath, TheCheckRejectsSmallErrors) {
  EXPECT_TRUE(Agrees(1.0000004F, 1));
  EXPECT_FALSE(Agrees(1.0000006F, 1));
  EXPECT_FALSE(Agrees(0, 1e-44));
  EXPECT_FALSE(Agrees(0, -0.0));
  EXPECT_FALSE(Agrees(NAN, 1));
  EXPECT_FALSE(Agrees(1, NAN));
  EXPECT_FALSE(Agrees(Limits::max(), 1e39));
}

TEST_F(VectorMath, ExpMeetsItsBound) { ExpectAgreement<wick_expf>(std::exp); }

TEST_F(VectorMath, ErfMeetsItsBound) { ExpectAgreement<wick_erff>(std::erf); }

TEST_F(VectorMath, TanhMeetsItsBound) { ExpectAgreement<wick_tanhf>(std::tanh); }

TEST_F(VectorMath, LimitsAreExact) {
  EXPECT_EQ(wick_expf(0), 1);
  for (const float x : {10.0F, 1e10F, Limits::max(), Limits::infinity()}) {
    EXPECT_EQ(wick_erff(-x), -1) << x;
    EXPECT_EQ(wick_tanhf(-x), -1) << x;
    EXPECT_EQ(wick_expf(-11 * x), 0) << x;
  }
}

TEST_F(VectorMath, ClampPassesNanOn) {
  EXPECT_EQ(wick_clampf(-Limits::infinity(), 0, 6), 0);
  EXPECT_EQ(wick_clampf(7, 0, 6), 6);
  EXPECT_TRUE(std::isnan(wick_clampf(NAN, 0, 6)));
}

}  // namespace
}  // namespace wick::test
