#ifndef WICK_TESTS_CONFORMANCE_RUN_H_
#define WICK_TESTS_CONFORMANCE_RUN_H_

#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/case.h"
#include "tests/conformance/functions.h"

namespace wick::test {

enum class Memory : uint8_t {
  // As a model's inputs are: with no slack, and wrapped anew for each argument.
  kCallers,
  // As a model's intermediate tensors are.
  kWicks,
};

// One run of a case, in three steps so that a test can make allocations fail in the second.
class CaseRun {
 public:
  CaseRun(const Case& to_run, Memory memory);
  wick_status_t Call();
  // Checks the status, the results, and that the storages hold what they should and nothing else.
  testing::AssertionResult MatchesPyTorch() const;

 private:
  void MakeTensors(const Argument& argument);
  wick_status_t Fill(const std::vector<Argument>& arguments, std::vector<Slot>& slots);
  wick_status_t Call(const Argument& call, std::vector<Slot>& slots);
  testing::AssertionResult ResultMatches(const Slot& slot, const Result& expected) const;

  const Case& case_;
  Memory memory_;
  std::vector<std::vector<char>> buffers_;
  std::vector<Tensor> storages_;
  std::map<const Argument*, Tensor> tensors_;
  std::vector<Slot> slots_;
  wick_status_t status_ = WICK_OK;
};

}  // namespace wick::test

#endif  // WICK_TESTS_CONFORMANCE_RUN_H_
