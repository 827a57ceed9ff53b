#include "tests/support/test_allocator.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "shim/core/allocator.h"

namespace wick::test {

TestAllocator::TestAllocator() { SetLimit(0); }

TestAllocator::~TestAllocator() {
  EXPECT_TRUE(live_.empty()) << "leaked " << live_bytes_ << " bytes in " << live_.size()
                             << " blocks";
  // Otherwise one leak would fail every later test.
  while (!live_.empty()) wick_deallocate(live_.begin()->first, live_.begin()->second);
  EXPECT_EQ(wick_set_allocator(nullptr), WICK_OK) << wick_last_error();
}

void TestAllocator::SetLimit(size_t limit_bytes) {
  const wick_allocator_t allocator = {sizeof allocator, Allocate, Release, this, limit_bytes};
  EXPECT_EQ(wick_set_allocator(&allocator), WICK_OK) << wick_last_error();
}

void TestAllocator::FailAfter(size_t granted, size_t refused) {
  first_refused_ = requests_ + granted;
  refused_count_ = refused;
}

bool TestAllocator::StopFailing() {
  return std::exchange(refused_count_, 0) > 0 && requests_ > first_refused_;
}

void* TestAllocator::Allocate(void* context, size_t bytes, size_t alignment) {
  auto& self = *static_cast<TestAllocator*>(context);
  const std::scoped_lock lock(self.mutex_);
  EXPECT_TRUE(bytes > 0 && bytes % alignment == 0) << bytes << " bytes aligned to " << alignment;
  const size_t request = self.requests_++;
  if (request >= self.first_refused_ && request - self.first_refused_ < self.refused_count_) {
    return nullptr;
  }
  void* pointer = std::aligned_alloc(alignment, bytes);
  if (!pointer) return nullptr;
  std::memset(pointer, 0xFF, bytes);
  self.live_[pointer] = bytes;
  self.live_bytes_ += bytes;
  self.peak_bytes_ = std::max(self.peak_bytes_, self.live_bytes_);
  return pointer;
}

void TestAllocator::Release(void* context, void* pointer, size_t bytes) {
  auto& self = *static_cast<TestAllocator*>(context);
  const std::scoped_lock lock(self.mutex_);
  const auto block = self.live_.extract(pointer);
  ASSERT_FALSE(block.empty()) << "released a block that is not live";
  EXPECT_EQ(bytes, block.mapped()) << "released a block with the wrong size";
  self.live_bytes_ -= block.mapped();
  std::free(pointer);
}

}  // namespace wick::test
