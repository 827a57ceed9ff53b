// The part of wick_shim.h that deals in pointers and handles, which PyTorch cannot be asked about.

#include <array>

#include "shim/core/tensor.h"
#include "shim/prelude/layers.h"
#include "tests/support/status.h"
#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Handles = LeakCheckedTest;

constexpr int64_t kSizes[] = {2, 2};
constexpr int64_t kStrides[] = {1, 3};

TEST_F(Handles, EmptyStridedHasTheGivenLayout) {
  AtenTensorHandle tensor = nullptr;
  ASSERT_OK(aoti_torch_empty_strided(2, kSizes, kStrides, WICK_INT64, aoti_torch_device_type_cpu(),
                                     -1, &tensor));
  int64_t* sizes = nullptr;
  int64_t* strides = nullptr;
  int64_t bytes = 0;
  ASSERT_OK(aoti_torch_get_sizes(tensor, &sizes));
  ASSERT_OK(aoti_torch_get_strides(tensor, &strides));
  ASSERT_OK(aoti_torch_get_storage_size(tensor, &bytes));
  EXPECT_EQ(Ints(sizes, sizes + 2), (Ints{2, 2}));
  EXPECT_EQ(Ints(strides, strides + 2), (Ints{1, 3}));
  EXPECT_EQ(bytes, 5 * aoti_torch_dtype_element_size(WICK_INT64));
  EXPECT_EQ(bytes, 40);
  EXPECT_OK(aoti_torch_delete_tensor_object(tensor));
}

TEST_F(Handles, ABlobIsViewedFromItsOffset) {
  std::array<float, 7> blob = {0, 1, 2, 3, 4, 5, 6};
  Tensor tensor;
  ASSERT_OK(aoti_torch_create_tensor_from_blob(blob.data(), 2, kSizes, kStrides, 2, WICK_FLOAT32,
                                               aoti_torch_device_type_cpu(), -1, Out(tensor)));
  void* data = nullptr;
  ASSERT_OK(aoti_torch_get_data_ptr(HandleOf(tensor), &data));
  EXPECT_EQ(data, &blob[2]);
  EXPECT_EQ(FloatsOf(tensor), (std::vector<float>{2, 5, 3, 6}));

  Tensor view;
  EXPECT_INVALID(
      aoti_torch__reinterpret_tensor(HandleOf(tensor), 2, kSizes, kStrides, 1, Out(view)),
      "view: sizes [2, 2] reach byte 32; the storage ends at 28");
  EXPECT_INVALID(
      aoti_torch__reinterpret_tensor(HandleOf(tensor), 0, nullptr, nullptr, INT64_MAX, Out(view)),
      "view: offset 9223372036854775807 is too large");
}

TEST_F(Handles, OtherDevicesAreUnsupported) {
  const int32_t cuda = aoti_torch_device_type_cuda();
  float blob = 0;
  Tensor tensor;
  EXPECT_FAILS(aoti_torch_empty_strided(0, nullptr, nullptr, WICK_FLOAT32, cuda, 0, Out(tensor)),
               WICK_UNSUPPORTED, "empty_strided: device type 1; this build has only the CPU");
  EXPECT_FAILS(aoti_torch_create_tensor_from_blob(&blob, 0, nullptr, nullptr, 0, WICK_FLOAT32, cuda,
                                                  0, Out(tensor)),
               WICK_UNSUPPORTED,
               "create_tensor_from_blob: device type 1; this build has only the CPU");
}

TEST_F(Handles, AViewOfAWiderDtypeMustBeAligned) {
  alignas(4) char blob[5] = {};
  const int64_t size = 4;
  Tensor bytes, view;
  ASSERT_OK(wick_tensor_wrap(blob + 1, 4, WICK_UINT8, &size, nullptr, 1, Out(bytes)));
  EXPECT_INVALID(aoti_torch_cpu_view_dtype(HandleOf(bytes), WICK_INT32, Out(view)),
                 "view: misaligned data; int32 needs a multiple of 4 bytes");
  EXPECT_INVALID(
      aoti_torch__alloc_from_pool(HandleOf(bytes), 0, WICK_INT32, 0, nullptr, nullptr, Out(view)),
      "view: misaligned data; int32 needs a multiple of 4 bytes");
}

TEST_F(Handles, AssigningReplacesTheTargetsStorage) {
  Tensor target;
  ASSERT_OK(aoti_torch_new_uninitialized_tensor(Out(target)));
  ASSERT_OK(aoti_torch_assign_tensors(HandleOf(Floats({1}, {1})), HandleOf(target)));
  const size_t blocks = allocator_.live_blocks();
  ASSERT_OK(aoti_torch_assign_tensors(HandleOf(Floats({2}, {2, 3})), HandleOf(target)));
  ASSERT_OK(aoti_torch_assign_tensors(HandleOf(target), HandleOf(target)));
  EXPECT_EQ(FloatsOf(target), (std::vector<float>{2, 3}));
  EXPECT_EQ(allocator_.live_blocks(), blocks);
}

TEST_F(Handles, AnUndefinedTensorHasNoProperties) {
  Tensor tensor;
  ASSERT_OK(aoti_torch_new_uninitialized_tensor(Out(tensor)));
  bool defined = true;
  ASSERT_OK(aoti_torch_is_defined(HandleOf(tensor), &defined));
  EXPECT_FALSE(defined);
  int64_t bytes = 0;
  EXPECT_INVALID(aoti_torch_get_storage_size(HandleOf(tensor), &bytes),
                 "get_storage_size: the tensor is undefined");
}

TEST_F(Handles, OperatorsRefuseUndefinedAndPackedTensors) {
  const Tensor plain = Floats({1, 1}, {1});
  Tensor undefined, packed, result;
  ASSERT_OK(aoti_torch_new_uninitialized_tensor(Out(undefined)));
  ASSERT_OK(wick_pack_linear(plain.get(), nullptr, nullptr, Out(packed)));
  for (AtenTensorHandle tensor : {HandleOf(undefined), HandleOf(packed)}) {
    float value = 0;
    EXPECT_INVALID(aoti_torch_clone(tensor, Out(result)),
                   "clone: the source is not a strided tensor");
    EXPECT_INVALID(aoti_torch_clone_preserve_strides(tensor, Out(result)),
                   "clone: the source is not a strided tensor");
    EXPECT_INVALID(aoti_torch_item_float32(tensor, &value),
                   "item: the source is not a strided tensor");
    EXPECT_INVALID(aoti_torch_zero_(tensor), "zero_: the target is not a strided tensor");
    EXPECT_INVALID(aoti_torch_copy_(tensor, HandleOf(plain), 0),
                   "copy_: the target is not a strided tensor");
    EXPECT_INVALID(aoti_torch_copy_(HandleOf(plain), tensor, 0),
                   "copy_: the source is not a strided tensor");
    EXPECT_INVALID(aoti_torch_cpu_mm_out(HandleOf(plain), tensor, HandleOf(plain)),
                   "mm_out: self is not a strided tensor");
    EXPECT_INVALID(aoti_torch__reinterpret_tensor(tensor, 0, nullptr, nullptr, 0, Out(result)),
                   "view: the base is not a strided tensor");
  }
}

}  // namespace
}  // namespace wick::test
