// The portable kernels over sums so long that a running float would drift by a thousandth. They
// are called directly, since the tuned backend does keep such sums in float.

#include <cmath>
#include <vector>

#include "backends/aten_lite/aten_lite.h"
#include "tests/support/tensors.h"

namespace wick::test {
namespace {

constexpr int64_t kTerms = 1 << 18;
constexpr float kTerm = 0.1F;
// What PyTorch gives in float64. A power of two scales a float exactly.
constexpr float kSum = kTerm * kTerms;
constexpr wick_epilogue_t kNothing = {nullptr, WICK_IDENTITY, -INFINITY, INFINITY};

Tensor Filled(const Ints& sizes, float value) {
  return Floats(sizes, std::vector<float>(kTerms, value));
}

wick_window_t Window(int64_t width) {
  return {{1, 1, width}, {1, 1, 1}, {0, 0, 0}, {1, 1, 1}, 1, false};
}

TEST(LongSums, Matmul) {
  const Tensor a = Filled({1, 1, kTerms}, kTerm), b = Filled({1, kTerms, 1}, 1);
  const Tensor out = Empty(WICK_FLOAT32, {1, 1, 1});
  ASSERT_EQ(wick_lite_matmul(a.get(), b.get(), out.get()), WICK_OK);
  EXPECT_EQ(FloatsOf(out), std::vector<float>{kSum});
}

TEST(LongSums, Linear) {
  const Tensor input = Filled({1, kTerms}, kTerm), weight = Filled({1, kTerms}, 1);
  const Tensor out = Empty(WICK_FLOAT32, {1, 1});
  Tensor packed;
  ASSERT_EQ(wick_lite_pack_linear(weight.get(), nullptr, Out(packed)), WICK_OK);
  ASSERT_EQ(wick_lite_linear(input.get(), packed.get(), &kNothing, out.get()), WICK_OK);
  EXPECT_EQ(FloatsOf(out), std::vector<float>{kSum});
}

TEST(LongSums, ConvolutionOverTapsAndOverChannels) {
  for (const int64_t taps : {int64_t{1}, kTerms}) {
    const Ints sizes = {1, 1, 1, taps, kTerms / taps};
    const Tensor input = Filled(sizes, kTerm), weight = Filled(sizes, 1);
    const Tensor out = Empty(WICK_FLOAT32, {1, 1, 1, 1, 1});
    const wick_window_t window = Window(taps);
    wick_lite_convolve(input.get(), wick_tensor_data(weight.get()), nullptr, &window, out.get());
    EXPECT_EQ(FloatsOf(out), std::vector<float>{kSum}) << taps << " taps";
  }
}

TEST(LongSums, AveragePool) {
  const Tensor input = Filled({1, 1, 1, kTerms, 1}, kTerm);
  const Tensor out = Empty(WICK_FLOAT32, {1, 1, 1, 1, 1});
  const wick_window_t window = Window(kTerms);
  const wick_average_t average = {};
  ASSERT_EQ(wick_lite_average_pool(input.get(), &window, &average, out.get()), WICK_OK);
  EXPECT_EQ(FloatsOf(out), std::vector<float>{kTerm});
}

}  // namespace
}  // namespace wick::test
