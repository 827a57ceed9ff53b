#ifndef WICK_TESTS_SUPPORT_TEST_ALLOCATOR_H_
#define WICK_TESTS_SUPPORT_TEST_ALLOCATOR_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "gtest/gtest.h"
#include "wick.h"

namespace wick::test {

// Wick's allocator for as long as it lives. It fails the test on a leak or a wrong release, and
// fills new memory with NaNs, so that reading it too soon shows.
class TestAllocator {
 public:
  TestAllocator();
  TestAllocator(const TestAllocator&) = delete;
  TestAllocator& operator=(const TestAllocator&) = delete;
  ~TestAllocator();

  // Wick must hold no memory.
  void SetLimit(size_t limit_bytes);

  // Grants `granted` more requests, then refuses `refused` of them.
  void FailAfter(size_t granted, size_t refused = 1);
  // Returns whether any request was refused since FailAfter().
  bool StopFailing();

  size_t requests() const { return requests_; }
  size_t live_blocks() const { return live_.size(); }
  size_t live_bytes() const { return live_bytes_; }
  size_t peak_bytes() const { return peak_bytes_; }

 private:
  static void* Allocate(void* context, size_t bytes, size_t alignment);
  static void Release(void* context, void* pointer, size_t bytes);

  std::mutex mutex_;
  std::unordered_map<void*, size_t> live_;
  size_t requests_ = 0;
  size_t live_bytes_ = 0;
  size_t peak_bytes_ = 0;
  size_t first_refused_ = 0;
  size_t refused_count_ = 0;
};

// The base of every test, so that each is checked for leaks.
class LeakCheckedTest : public testing::Test {
 protected:
  TestAllocator allocator_;
};

}  // namespace wick::test

#endif  // WICK_TESTS_SUPPORT_TEST_ALLOCATOR_H_
