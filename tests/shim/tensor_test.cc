#include "shim/core/tensor.h"

#include <array>
#include <string>

#include "tests/support/status.h"
#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Tensors = LeakCheckedTest;

constexpr int64_t Bit(int index) { return int64_t{1} << index; }

TEST_F(Tensors, AreRowMajorByDefault) {
  const Tensor tensor = Empty(WICK_INT16, {2, 3, 4});
  EXPECT_EQ(wick_tensor_dtype(tensor.get()), WICK_INT16);
  EXPECT_EQ(SizesOf(tensor.get()), (Ints{2, 3, 4}));
  EXPECT_EQ(StridesOf(tensor.get()), (Ints{12, 4, 1}));
  EXPECT_EQ(wick_tensor_numel(tensor.get()), 24);
  EXPECT_EQ(StridesOf(Empty(WICK_INT16, {2, 0, 4}).get()), (Ints{4, 4, 1}));
  EXPECT_EQ(wick_tensor_numel(Empty(WICK_INT16, {}).get()), 1);
}

TEST_F(Tensors, NameTheirDtypes) {
  EXPECT_STREQ(wick_dtype_name(WICK_BFLOAT16), "bfloat16");
  for (const wick_dtype_t unknown : {-1, 12, 30, INT32_MAX}) {
    EXPECT_STREQ(wick_dtype_name(unknown), "unknown");
    EXPECT_EQ(wick_dtype_bytes(unknown), 0U);
  }
}

TEST_F(Tensors, RefuseBadArguments) {
  Tensor tensor;
  const Ints sizes(17, 1), negative = {2, -1};
  EXPECT_INVALID(wick_tensor_create(12, sizes.data(), 1, Out(tensor)),
                 "tensor: dtype code 12; it must be a wick_dtype_t");
  EXPECT_INVALID(wick_tensor_create(WICK_INT8, sizes.data(), -1, Out(tensor)),
                 "tensor: rank -1; it must not be negative");
  EXPECT_FAILS(wick_tensor_create(WICK_INT8, sizes.data(), 17, Out(tensor)), WICK_UNSUPPORTED,
               "tensor: rank 17; Wick stops at 16");
  EXPECT_INVALID(wick_tensor_create(WICK_INT8, nullptr, 2, Out(tensor)),
                 "tensor: sizes is NULL; it must hold 2 sizes");
  EXPECT_INVALID(wick_tensor_create(WICK_INT8, negative.data(), 2, Out(tensor)),
                 "tensor: size -1 and stride 1 in dimension 1; neither may be negative");
  EXPECT_INVALID(wick_tensor_create(WICK_INT8, nullptr, 0, nullptr),
                 "wick_tensor_create: out_tensor is NULL");
  EXPECT_INVALID(wick_tensor_wrap(nullptr, 0, WICK_INT8, nullptr, nullptr, 0, nullptr),
                 "wick_tensor_wrap: out_tensor is NULL");
  EXPECT_EQ(allocator_.requests(), 0U);
}

TEST_F(Tensors, RefuseSizesThatOverflow) {
  const struct {
    Ints sizes, strides;
    int64_t offset;
    int fits_from_bits;  // The width of the narrowest address space that holds it.
  } rows[] = {
      {{Bit(32), Bit(32)}, {}, 0, 128},
      {{Bit(32), Bit(32)}, {0, 0}, 0, 128},
      {{0, Bit(32), Bit(32)}, {}, 0, 128},
      {{Bit(62)}, {}, 0, 128},
      {{Bit(62) - 1}, {}, 0, 128},
      {{3}, {Bit(62)}, 0, 128},
      {{2, 2}, {Bit(62), Bit(62)}, 0, 128},
      {{2}, {1}, INT64_MAX, 128},
      {{}, {}, INT64_MAX, 128},
      {{Bit(30)}, {}, 0, 64},
      {{Bit(30) - 1}, {}, 0, 64},
      {{Bit(32) + 1}, {}, 0, 64},
      {{Bit(16), Bit(16)}, {}, 0, 64},
      {{2}, {Bit(32)}, 0, 64},
      {{2}, {1}, Bit(32), 64},
      {{Bit(29)}, {}, 0, 32},
      {{0, Bit(40)}, {}, 0, 32},
      {{1}, {INT64_MAX}, 0, 32},
  };
  for (const auto& row : rows) {
    size_t bytes = 0;
    const bool fits = static_cast<int>(sizeof(size_t)) * 8 >= row.fits_from_bits;
    EXPECT_EQ(wick_tensor_reach(WICK_FLOAT32, row.sizes.data(),
                                row.strides.empty() ? nullptr : row.strides.data(),
                                std::ssize(row.sizes), row.offset, &bytes),
              fits ? WICK_OK : WICK_OUT_OF_MEMORY)
        << "row " << &row - rows;
  }
  Tensor tensor;
  EXPECT_FAILS(wick_tensor_create(WICK_INT8, rows[0].sizes.data(), 2, Out(tensor)),
               WICK_OUT_OF_MEMORY,
               "tensor: sizes [4294967296, 4294967296] do not fit in the address space");
}

TEST_F(Tensors, WrapWithoutCopying) {
  std::array<float, 6> data = {0, 1, 2, 3, 4, 5};
  const Ints sizes = {2, 2}, strides = {1, 4}, empty = {0, 2};
  const auto wrap = [&](void* start, size_t bytes, const Ints& of_sizes, Tensor& tensor) {
    return wick_tensor_wrap(start, bytes, WICK_FLOAT32, of_sizes.data(), strides.data(), 2,
                            Out(tensor));
  };
  Tensor tensor;
  ASSERT_OK(wrap(data.data(), 24, sizes, tensor));
  data[4] = 9;
  EXPECT_EQ(FloatsOf(tensor), (std::vector<float>{0, 9, 1, 5}));
  EXPECT_OK(wrap(nullptr, 0, empty, tensor));
  EXPECT_INVALID(wrap(data.data(), 23, sizes, tensor),
                 "wick_tensor_wrap: 23 bytes of data; float32 [2, 2] needs 24");
  EXPECT_INVALID(wrap(nullptr, 24, sizes, tensor),
                 "wick_tensor_wrap: 0 bytes of data; float32 [2, 2] needs 24");
  EXPECT_INVALID(wrap(reinterpret_cast<char*>(data.data()) + 2, 24, sizes, tensor),
                 "wick_tensor_wrap: misaligned data; float32 needs a multiple of 4 bytes");
}

TEST_F(Tensors, ViewsKeepTheirStorageAlive) {
  Tensor base = Floats({3}, {1, 2, 3});
  Tensor view = View(base, {2}, {1}, 1);
  const size_t blocks = allocator_.live_blocks();
  base.reset();
  EXPECT_EQ(allocator_.live_blocks(), blocks - 1);
  EXPECT_EQ(FloatsOf(view), (std::vector<float>{2, 3}));
}

TEST_F(Tensors, CreationFailsCleanlyAtEachAllocation) {
  for (size_t granted = 0; granted < 3; granted++) {
    Tensor tensor;
    allocator_.FailAfter(granted);
    EXPECT_EQ(wick_tensor_create(WICK_INT8, nullptr, 0, Out(tensor)), WICK_OUT_OF_MEMORY);
    EXPECT_EQ(allocator_.live_blocks(), 0U);
  }
}

TEST_F(Tensors, OverlapWhereTheirSpansMeet) {
  const Tensor base = Empty(WICK_FLOAT32, {12});
  const Tensor middle = View(base, {2, 2}, {3, 1}, 3);  // From element 3 to 7.
  for (const auto& [first, overlaps] : {std::pair{1, false}, {2, true}, {7, true}, {8, false}}) {
    const Tensor pair = View(base, {2}, {1}, first);
    EXPECT_EQ(wick_tensor_may_overlap(middle.get(), pair.get()), overlaps) << first;
    EXPECT_EQ(wick_tensor_may_overlap(pair.get(), middle.get()), overlaps) << first;
  }
  EXPECT_FALSE(wick_tensor_may_overlap(middle.get(), View(base, {0}, {1}, 4).get()));
}

TEST_F(Tensors, ShortenSizesThatAMessageCannotHold) {
  wick_tensor_t shape = {};
  EXPECT_STREQ(wick_shape_text(&shape).text, "[]");
  shape.rank = WICK_MAX_RANK;
  for (int64_t& size : shape.sizes) size = INT64_MAX;
  const std::string text = wick_shape_text(&shape).text;
  EXPECT_TRUE(text.starts_with("[9223372036854775807, ") && text.ends_with("807, ...]")) << text;
}

}  // namespace
}  // namespace wick::test
