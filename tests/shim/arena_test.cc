#include "shim/core/arena.h"

#include <algorithm>
#include <random>
#include <string>

#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

namespace wick::test {
namespace {

class Arena : public LeakCheckedTest {
 protected:
  Arena() { wick_arena_enter(&arena_); }
  ~Arena() override {
    EXPECT_EQ(wick_arena_enter(nullptr), &arena_);
    wick_arena_destroy(&arena_);
  }

  // Takes and releases blocks in an order that `seed` fixes, checking that none spoils another.
  // Returns how many requests reached the allocator, the slab's growth included.
  size_t Churn(uint32_t seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const size_t before = allocator_.requests();
    std::minstd_rand random(seed);
    std::pair<char*, std::string> blocks[12];
    for (int step = 0; step < 300; step++) {
      auto& [block, contents] = blocks[random() % std::size(blocks)];
      if (block) EXPECT_TRUE(std::string_view(block, contents.size()) == contents) << step;
      wick_block_release(block);
      contents.assign(random() % (step % 2 ? 500 : 5000), static_cast<char>(step));
      block = static_cast<char*>(wick_block_allocate(contents.size(), 1));
      EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % 64, 0U);
      std::ranges::copy(contents, block);
    }
    wick_arena_clear(&arena_, true);
    return allocator_.requests() - before;
  }

  wick_arena_t arena_ = {};
};

TEST_F(Arena, AWarmRepeatAllocatesNothing) {
  EXPECT_GT(Churn(1), 0U);
  EXPECT_EQ(Churn(1), 0U);
  // These partly fit in the slab that the ones before them left.
  for (uint32_t seed = 2; seed < 10; seed++) Churn(seed);
  for (uint32_t seed = 1; seed < 10; seed++) EXPECT_EQ(Churn(seed), 0U);
}

TEST_F(Arena, GrowsToThePeakAndNotTheSum) {
  for (int i = 0; i < 10; i++) wick_block_release(wick_block_allocate(10000, 1));
  wick_arena_clear(&arena_, true);
  EXPECT_GE(arena_.slab_bytes, 10000U + WICK_SLACK_BYTES);
  EXPECT_LT(arena_.slab_bytes, 10300U);
  EXPECT_EQ(allocator_.live_bytes(), arena_.slab_bytes);
}

TEST_F(Arena, ClearingDropsLiveBlocks) {
  EXPECT_EQ(wick_block_arena(wick_block_allocate(10000, 1)), &arena_);
  wick_arena_clear(&arena_, false);
  EXPECT_EQ(allocator_.live_bytes(), 0U);
}

TEST_F(Arena, StillWorksIfItCannotGrow) {
  wick_block_allocate(10000, 1);
  allocator_.FailAfter(0);
  wick_arena_clear(&arena_, true);
  EXPECT_TRUE(allocator_.StopFailing());
  EXPECT_GT(Churn(1), 0U);
  EXPECT_EQ(Churn(1), 0U);
}

TEST_F(Arena, RefusesASizeThatWraps) {
  EXPECT_EQ(wick_block_allocate(uint64_t{1} << 62, 4), nullptr);
  EXPECT_STREQ(
      wick_last_error(),
      "out of memory: 4611686018427387904 items of 4 bytes do not fit in the address space");
  EXPECT_EQ(wick_block_allocate(SIZE_MAX - 100, 1), nullptr);
  EXPECT_EQ(allocator_.requests(), 0U);
}

TEST_F(Arena, TakesNoReferenceToStorageOutsideIt) {
  wick_arena_enter(nullptr);
  Tensor outside = Floats({2}, {1, 2});
  wick_arena_enter(&arena_);
  EXPECT_EQ(FloatsOf(View(outside, {}, {}, 1)), std::vector<float>{2});
  // Left for the arena to drop, as a failed run leaves its views.
  EXPECT_EQ(wick_block_arena(View(outside, {2}, {1}).release()), &arena_);
  EXPECT_EQ(FloatsOf(outside), (std::vector<float>{1, 2}));
  outside.reset();
  wick_arena_destroy(&arena_);
  EXPECT_EQ(allocator_.live_bytes(), 0U);
}

#if __has_feature(address_sanitizer)
TEST_F(Arena, ShowsAddressSanitizerWhatIsInUse) {
  Churn(1);
  for (const size_t bytes : {40, 4000}) {
    char* block = static_cast<char*>(wick_block_allocate(bytes, 1));
    EXPECT_EQ(__asan_region_is_poisoned(block, bytes + 1), block + bytes);
    wick_block_release(block);
    EXPECT_TRUE(__asan_address_is_poisoned(block));
  }
}
#endif

}  // namespace
}  // namespace wick::test
