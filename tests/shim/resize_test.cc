// Operators that change what a tensor is a view of. The strides are the ones that PyTorch gives.

#include "tests/support/status.h"
#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Resizing = LeakCheckedTest;
using Setting = LeakCheckedTest;

wick_status_t Resize(const Tensor& tensor, const Ints& sizes, int32_t* format = nullptr) {
  return aoti_torch_cpu_resize_(HandleOf(tensor), sizes.data(), static_cast<int64_t>(sizes.size()),
                                format);
}

TEST_F(Resizing, GrowingKeepsTheElementsAndOtherViews) {
  const Tensor base = Floats({4}, {1, 2, 3, 4});
  const Tensor tail = View(base, {2}, {1}, 2);
  ASSERT_OK(Resize(tail, {300, 2}));
  EXPECT_EQ(SizesOf(tail.get()), (Ints{300, 2}));
  EXPECT_EQ(StridesOf(tail.get()), (Ints{2, 1}));
  EXPECT_EQ(FloatsOf(View(tail, {2}, {1}, 2)), (std::vector<float>{3, 4}));
  ASSERT_OK(aoti_torch_cpu_fill__Scalar(HandleOf(tail), 7));
  EXPECT_EQ(FloatsOf(base), (std::vector<float>{1, 2, 7, 7}));
}

TEST_F(Resizing, ShrinkingLeavesTheStorage) {
  const Tensor tensor = Floats({2, 2}, {1, 2, 3, 4});
  ASSERT_OK(Resize(tensor, {}));
  EXPECT_EQ(FloatsOf(tensor), (std::vector<float>{1}));
  ASSERT_OK(Resize(tensor, {4}));
  EXPECT_EQ(FloatsOf(tensor), (std::vector<float>{1, 2, 3, 4}));
}

TEST_F(Resizing, EqualSizesKeepTheStridesUnlessAFormatIsGiven) {
  const Tensor transposed = View(Empty(WICK_FLOAT32, {6}), {2, 3}, {1, 2});
  ASSERT_OK(Resize(transposed, {2, 3}));
  EXPECT_EQ(StridesOf(transposed.get()), (Ints{1, 2}));
  int32_t format = aoti_torch_memory_format_contiguous_format();
  ASSERT_OK(Resize(transposed, {2, 3}, &format));
  EXPECT_EQ(StridesOf(transposed.get()), (Ints{3, 1}));
}

TEST_F(Resizing, TakesAMemoryFormatOrTheTemplates) {
  const Tensor image = Empty(WICK_FLOAT32, {0});
  int32_t format = aoti_torch_memory_format_channels_last();
  ASSERT_OK(Resize(image, {2, 3, 4, 5}, &format));
  EXPECT_EQ(StridesOf(image.get()), (Ints{60, 1, 15, 3}));

  const Tensor other = Empty(WICK_INT8, {1});
  ASSERT_OK(aoti_torch_cpu_resize_as_(HandleOf(other), HandleOf(image), nullptr));
  EXPECT_EQ(StridesOf(other.get()), (Ints{60, 20, 5, 1}));
  format = aoti_torch_memory_format_preserve_format();
  ASSERT_OK(aoti_torch_cpu_resize_as_(HandleOf(other), HandleOf(image), &format));
  EXPECT_EQ(SizesOf(other.get()), (Ints{2, 3, 4, 5}));
  EXPECT_EQ(StridesOf(other.get()), (Ints{60, 1, 15, 3}));
}

TEST_F(Resizing, TheCallersMemoryCannotGrow) {
  float data[2] = {};
  const int64_t size = 2;
  Tensor wrapped;
  ASSERT_OK(wick_tensor_wrap(data, sizeof data, WICK_FLOAT32, &size, nullptr, 1, Out(wrapped)));
  EXPECT_EQ(Resize(wrapped, {3}), WICK_INVALID_ARGUMENT);
  EXPECT_EQ(SizesOf(wrapped.get()), (Ints{2}));
}

TEST_F(Setting, SharesTheSourcesStorageAndOutlivesIt) {
  const Tensor target = Floats({1}, {9});
  Tensor source = View(Floats({4}, {1, 2, 3, 4}), {2}, {2}, 1);
  ASSERT_OK(aoti_torch_cpu_set__source_Tensor(HandleOf(target), HandleOf(source)));
  EXPECT_EQ(wick_tensor_data(target.get()), wick_tensor_data(source.get()));
  source.reset();
  ASSERT_OK(aoti_torch_cpu_set__source_Tensor(HandleOf(target), HandleOf(target)));
  EXPECT_EQ(FloatsOf(target), (std::vector<float>{2, 4}));
}

}  // namespace
}  // namespace wick::test
