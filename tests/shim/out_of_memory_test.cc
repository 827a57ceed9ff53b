// Loads and runs a model with the first allocation failing, then the second, and so on.

#include <functional>
#include <string>

#include "tests/shim/toy_model.h"
#include "tests/support/status.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

// The parameter is how many requests in a row are refused: one, or all that follow.
class OutOfMemory : public LeakCheckedTest, public testing::WithParamInterface<size_t> {
 protected:
  // Calls `scenario` until a call to Attempt() in it meets no refusal.
  void Sweep(const std::function<void()>& scenario) {
    for (granted_ = 0, refused_ = true; refused_ && !HasFailure(); granted_++) {
      SCOPED_TRACE("after " + std::to_string(granted_) + " allocations");
      scenario();
      EXPECT_EQ(allocator_.live_bytes(), 0U);
    }
    EXPECT_GE(failures_, 3) << "the sweep hardly injected a fault";
  }

  // Returns whether `call` succeeded.
  bool Attempt(const std::function<wick_status_t()>& call) {
    allocator_.FailAfter(granted_, GetParam());
    const wick_status_t status = call();
    refused_ = allocator_.StopFailing();
    if (status == WICK_OK) return true;
    failures_++;
    EXPECT_TRUE(refused_);
    EXPECT_EQ(status, WICK_OUT_OF_MEMORY);
    EXPECT_TRUE(std::string(wick_last_error()).starts_with("out of memory: ")) << wick_last_error();
    return false;
  }

  static void ExpectFirstRun(const Model& model) {
    ToyRun run;
    ASSERT_OK(run.On(model));
    run.ExpectOutputs(1);
  }

 private:
  size_t granted_ = 0;
  bool refused_ = false;
  int failures_ = 0;
};

TEST_P(OutOfMemory, MakingWeights) {
  // The second is misaligned, so it is copied.
  const std::string padded = ' ' + ToyFile();
  for (const char* file : {ToyFile().data(), padded.data() + 1}) {
    Sweep([&] {
      Weights weights;
      const bool made = Attempt(
          [&] { return wick_weights_create(ToyProgram(), file, ToyFile().size(), Out(weights)); });
      ASSERT_EQ(weights != nullptr, made);
      if (made) ExpectFirstRun(MakeModel(weights));
    });
  }
}

TEST_P(OutOfMemory, LoadingInPieces) {
  Sweep([&] {
    Weights weights;
    if (Attempt([&] { return LoadInPieces(ToyFile(), 7, weights); }))
      ExpectFirstRun(MakeModel(weights));
  });
}

TEST_P(OutOfMemory, MakingAModel) {
  Sweep([&] {
    const Weights weights = MakeWeights();
    Model model;
    const bool made =
        Attempt([&] { return wick_model_create(weights.get(), nullptr, Out(model)); });
    ASSERT_EQ(model != nullptr, made);
    if (!made) model = MakeModel(weights);
    ExpectFirstRun(model);
  });
}

TEST_P(OutOfMemory, Running) {
  for (const bool warm : {false, true}) {
    Sweep([&] {
      const Model model = MakeModel();
      if (warm) ExpectFirstRun(model);
      ToyRun run(300);
      run.total = View(Floats({3}, {0, 0, 0}), {2}, {2});
      if (Attempt([&] { return run.On(model); })) run.ExpectOutputs(warm ? 2 : 1);
      // A failed run may or may not have reached the state.
      ASSERT_OK(wick_model_reset(model.get()));
      ASSERT_OK(run.On(model));
      run.ExpectOutputs(1);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Sweep, OutOfMemory, testing::Values(1, SIZE_MAX),
                         [](const auto& test) { return test.param == 1 ? "Once" : "FromThenOn"; });

using MemoryLimit = LeakCheckedTest;

// The memory that a model keeps between runs must not be what stands in a run's way.
TEST_F(MemoryLimit, WhatANewModelCanRunAUsedOneCanToo) {
  ASSERT_OK(ToyRun(1000).On(MakeModel()));
  // A model does without its slab if need be, so the least limit is below the peak.
  size_t limit = allocator_.peak_bytes();
  for (wick_status_t status = WICK_OK; status == WICK_OK;) {
    allocator_.SetLimit(limit -= 1024);
    status = ToyRun(1000).On(MakeModel());
  }
  allocator_.SetLimit(limit + 1024);
  for (int64_t earlier = 100; earlier <= 1000; earlier += 100) {
    const Model model = MakeModel();
    ASSERT_OK(ToyRun(earlier).On(model));
    // The first try may fail, but then it must make room for the second.
    ToyRun run(1000);
    if (run.On(model) != WICK_OK) EXPECT_OK(run.On(model)) << "after a batch of " << earlier;
  }
}

}  // namespace
}  // namespace wick::test
