// Runs every case in cases/, on whichever backend and target this was built for.

#include <set>
#include <string>

#include "shim/core/arena.h"
#include "shim/ops/cpu.h"
#include "tests/conformance/run.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

#ifdef WICK_CPU_XNNPACK
int IsaCount() { return wick_xnn_isa_count(); }
void LimitIsas(int count) { wick_xnn_limit_isas(count); }
#else
int IsaCount() { return 1; }
void LimitIsas(int /*count*/) {}
#endif

std::set<std::string_view> FunctionsWithCases() {
  std::set<std::string_view> names;
  for (const Case& c : AllCases()) names.insert(c.call.function);
  return names;
}

class Conformance : public LeakCheckedTest, public testing::WithParamInterface<std::string_view> {
 protected:
  // Calls `test` with each of the function's cases, on each instruction set that this CPU has.
  template <typename Test>
  void ForEachCase(Test test) {
    ASSERT_TRUE(AllFunctions().contains(GetParam())) << "functions.cc lacks " << GetParam();
    for (const Case& c : AllCases()) {
      if (c.call.function != GetParam()) continue;
      SCOPED_TRACE("case " + std::to_string(c.index) + ": " + Describe(c.call));
      for (int isas = 1; isas <= IsaCount(); isas++) {
        SCOPED_TRACE("instruction set " + std::to_string(isas));
        LimitIsas(isas);
        test(c);
        ASSERT_EQ(allocator_.live_blocks(), 0U);
      }
    }
  }

  static testing::AssertionResult RunInArena(const Case& c, wick_arena_t& arena) {
    wick_arena_enter(&arena);
    testing::AssertionResult matches = testing::AssertionSuccess();
    {
      CaseRun run(c, Memory::kWicks);
      run.Call();
      matches = run.MatchesPyTorch();
    }
    wick_arena_enter(nullptr);
    // Clearing the arena would hide a leak, which costs memory until the model's run ends.
    EXPECT_TRUE(!arena.large && !arena.live_cells) << "a block was left in the arena";
    wick_arena_clear(&arena, true);
    return matches;
  }

  // Refuses each allocation in turn, until a call gets by without meeting the refusal.
  void SweepFailures(const Case& c) {
    for (size_t granted = 0;; granted++) {
      CaseRun run(c, Memory::kCallers);
      allocator_.FailAfter(granted);
      const wick_status_t status = run.Call();
      if (!allocator_.StopFailing()) {
        EXPECT_TRUE(run.MatchesPyTorch());
        return;
      }
      ASSERT_EQ(status, WICK_OUT_OF_MEMORY) << "after " << granted << " allocations";
    }
  }
};

TEST_P(Conformance, MatchesPyTorch) {
  ForEachCase([this](const Case& c) {
    SweepFailures(c);

    wick_arena_t arena = {};
    EXPECT_TRUE(RunInArena(c, arena));
    const size_t cold_requests = allocator_.requests();
    EXPECT_TRUE(RunInArena(c, arena));
    EXPECT_EQ(allocator_.requests(), cold_requests) << "a warm call allocated";
    wick_arena_destroy(&arena);
  });
}

INSTANTIATE_TEST_SUITE_P(Abi, Conformance, testing::ValuesIn(FunctionsWithCases()),
                         [](const auto& test) { return std::string(test.param); });

void AddFunctions(const Argument& argument, std::set<std::string_view>& names) {
  if (argument.kind == Argument::kCall) names.insert(argument.function);
  for (const Argument& inner : argument.arguments) AddFunctions(inner, names);
}

using Cases = LeakCheckedTest;

TEST_F(Cases, CallEveryListedFunction) {
  ASSERT_FALSE(AllCases().empty()) << "a file in cases/ is damaged or of another version";
  std::set<std::string_view> called;
  for (const Case& c : AllCases()) AddFunctions(c.call, called);
  for (const auto& [name, function] : AllFunctions()) EXPECT_TRUE(called.contains(name)) << name;
}

}  // namespace
}  // namespace wick::test
