// Resizing a storage under its views.

#include <vector>

#include "shim/core/tensor.h"
#include "tests/support/status.h"
#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Resize = LeakCheckedTest;
using Storages = LeakCheckedTest;
using Values = std::vector<float>;

wick_status_t ResizeTo(const Tensor& tensor, int64_t bytes) {
  return aoti_torch_cpu_resize_storage_bytes_(HandleOf(tensor), bytes);
}

TEST_F(Resize, GrowingKeepsTheContentsAndTheViews) {
  const Tensor base = Floats({4}, {1, 2, 3, 4});
  const Tensor view = View(base, {2}, {2}, 1);
  ASSERT_OK(ResizeTo(view, 4000));
  EXPECT_EQ(FloatsOf(view), (Values{2, 4}));
  EXPECT_EQ(FloatsOf(View(base, {3}, {1}, 3)), (Values{4, 0, 0}));
  EXPECT_EQ(FloatsOf(View(base, {1}, {1}, 999)), Values{0});
}

TEST_F(Resize, AViewPastTheEndIsRefusedUntilTheStorageGrowsAgain) {
  const Tensor base = Floats({2, 2}, {1, 2, 3, 4});
  const Tensor front = View(base, {2}, {1});
  const Tensor last = View(base, {}, {}, 3);
  const Tensor other = Floats({2, 2}, {5, 6, 7, 8});
  AtenTensorHandle cut = HandleOf(base), whole = HandleOf(other);
  ASSERT_OK(ResizeTo(base, 8));
  EXPECT_EQ(FloatsOf(front), (Values{1, 2}));
  EXPECT_OK(aoti_torch_zero_(HandleOf(front)));

  const std::string rule = " reaches byte 16; its storage was resized to 8";
  Tensor result;
  void* data = nullptr;
  float value = 0;
  EXPECT_INVALID(aoti_torch_get_data_ptr(cut, &data), "get_data_ptr: the tensor" + rule);
  EXPECT_INVALID(aoti_torch_item_float32(HandleOf(last), &value), "item: the source" + rule);
  EXPECT_INVALID(aoti_torch_zero_(cut), "zero_: the target" + rule);
  EXPECT_INVALID(aoti_torch_clone(cut, Out(result)), "clone: the source" + rule);
  EXPECT_INVALID(aoti_torch_clone_preserve_strides(cut, Out(result)), "clone: the source" + rule);
  EXPECT_INVALID(aoti_torch_copy_(whole, cut, 0), "copy_: the source" + rule);
  EXPECT_INVALID(aoti_torch_cpu_mm_out(whole, whole, cut), "mm_out: mat2" + rule);

  ASSERT_OK(ResizeTo(base, 0));
  EXPECT_NE(aoti_torch_zero_(HandleOf(front)), WICK_OK);
  ASSERT_OK(ResizeTo(base, 16));
  ASSERT_OK(aoti_torch_copy_(cut, whole, 0));
  EXPECT_EQ(FloatsOf(last), Values{8});
}

TEST_F(Storages, AnEmptyViewPointsIntoItsStorageWhateverItsOffset) {
  const Tensor base = Floats({2}, {1, 2});
  for (const int64_t offset : {int64_t{3}, INT64_MAX - 1}) {
    EXPECT_EQ(wick_tensor_data(View(base, {0}, {1}, offset).get()), wick_tensor_data(base.get()));
  }
}

TEST_F(Resize, AFailureChangesNothing) {
  allocator_.SetLimit(1 << 20);
  const Tensor owned = Floats({2}, {1, 2});
  EXPECT_INVALID(ResizeTo(owned, -1), "resize_storage_bytes_: -1 bytes; it must not be negative");
  EXPECT_EQ(ResizeTo(owned, INT64_MAX), WICK_OUT_OF_MEMORY);
  allocator_.FailAfter(0);
  EXPECT_EQ(ResizeTo(owned, 64), WICK_OUT_OF_MEMORY);
  EXPECT_TRUE(allocator_.StopFailing());
  EXPECT_EQ(FloatsOf(owned), (Values{1, 2}));

  float value = 0;
  Tensor borrowed;
  ASSERT_OK(wick_tensor_wrap(&value, 4, WICK_FLOAT32, nullptr, nullptr, 0, Out(borrowed)));
  EXPECT_INVALID(
      ResizeTo(borrowed, 8),
      "resize: a storage over the caller's memory; only one that owns its data can resize");
}

TEST_F(Resize, TheNewMemoryComesFromWhereTheStorageDid) {
  wick_arena_t arena = {};
  const Tensor outside = Floats({1}, {1});
  wick_arena_enter(&arena);
  Tensor inside = Floats({1}, {2});
  EXPECT_FAILS(ResizeTo(outside, 8), WICK_UNSUPPORTED,
               "resize_storage_bytes_: an input or a weight; a run resizes only what it made");
  EXPECT_OK(wick_storage_resize(outside->storage, 4000));
  wick_arena_enter(nullptr);
  EXPECT_OK(wick_storage_resize(inside->storage, 4000));
  EXPECT_EQ(wick_block_arena(outside->storage->data), nullptr);
  EXPECT_EQ(wick_block_arena(inside->storage->data), &arena);
  inside.reset();
  wick_arena_destroy(&arena);
  EXPECT_EQ(FloatsOf(outside), Values{1});
}

}  // namespace
}  // namespace wick::test
