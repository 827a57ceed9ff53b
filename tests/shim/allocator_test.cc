#include "shim/core/allocator.h"

#include <string>

#include "gtest/gtest-spi.h"
#include "tests/support/status.h"
#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Allocator = LeakCheckedTest;

TEST_F(Allocator, AsksTheHostForWholeAlignedUnits) {
  for (const auto& [bytes, padded] : {std::pair{0U, 64U}, {1, 64}, {64, 64}, {65, 128}}) {
    void* pointer = wick_allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(pointer) % WICK_ALIGNMENT, 0U);
    EXPECT_EQ(allocator_.live_bytes(), padded);
    wick_deallocate(pointer, bytes);
  }
}

TEST_F(Allocator, ZeroesOnRequest) {
  char* pointer = static_cast<char*>(wick_allocate_zeroed(70));
  EXPECT_EQ(std::string(pointer, 70), std::string(70, '\0'));
  wick_deallocate(pointer, 70);
}

TEST_F(Allocator, CannotBeReplacedWhileMemoryIsHeld) {
  void* pointer = wick_allocate(100);
  EXPECT_INVALID(wick_set_allocator(nullptr),
                 "wick_set_allocator: 128 bytes are in use; release every Wick object first");
  wick_deallocate(pointer, 100);
}

TEST_F(Allocator, NullRestoresTheDefault) {
  ASSERT_OK(wick_set_allocator(nullptr));
  const Tensor tensor = Floats({2}, {1, 2});
  EXPECT_EQ(reinterpret_cast<uintptr_t>(wick_tensor_data(tensor.get())) % WICK_ALIGNMENT, 0U);
  EXPECT_EQ(allocator_.requests(), 0U);
}

TEST_F(Allocator, RefusesAnIncompleteReplacement) {
  wick_allocator_t allocator = {};
  EXPECT_INVALID(wick_set_allocator(&allocator),
                 "wick_set_allocator: struct_size is 0; set it to sizeof(wick_allocator_t)");
  allocator.struct_size = sizeof allocator;
  allocator.release = [](void*, void*, size_t) {};
  EXPECT_INVALID(wick_set_allocator(&allocator),
                 "wick_set_allocator: one of allocate and release is NULL; give both or neither");
  const Tensor tensor = Empty(WICK_INT8, {});
  EXPECT_GT(allocator_.requests(), 0U) << "the earlier allocator must stay";
}

TEST_F(Allocator, LimitsWhatIsHeldAtOnce) {
  const wick_allocator_t only_a_limit = {sizeof only_a_limit, nullptr, nullptr, nullptr, 256};
  ASSERT_OK(wick_set_allocator(&only_a_limit));
  void* first = wick_allocate(192);
  EXPECT_EQ(wick_allocate(65), nullptr);
  EXPECT_STREQ(wick_last_error(), "out of memory: 128 more bytes on top of 192; the limit is 256");
  EXPECT_EQ(wick_allocate(WICK_MAX_BYTES), nullptr);
  void* second = wick_allocate(64);
  EXPECT_NE(second, nullptr) << "a refused request must not count";
  wick_deallocate(first, 192);
  wick_deallocate(second, 64);
}

TEST_F(Allocator, ReportsARefusal) {
  allocator_.FailAfter(0);
  EXPECT_EQ(wick_allocate_zeroed(1), nullptr);
  EXPECT_STREQ(wick_last_error(), "out of memory: the allocator refused 64 bytes");
  EXPECT_TRUE(allocator_.StopFailing());
  EXPECT_EQ(wick_allocate(SIZE_MAX), nullptr);
  EXPECT_EQ(allocator_.requests(), 1U) << "a size that wraps must not reach the host";
}

TEST(TestAllocatorTest, CatchesALeak) {
  EXPECT_NONFATAL_FAILURE(
      {
        const TestAllocator allocator;
        wick_allocate(1);
      },
      "leaked 64 bytes in 1 blocks");
}

}  // namespace
}  // namespace wick::test
