// Shows that the suite can fail.

#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/conformance/adapter.h"
#include "tests/conformance/compare.h"
#include "tests/conformance/run.h"
#include "tests/conformance/value.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Harness = LeakCheckedTest;
using namespace std::string_view_literals;

template <typename T>
std::string_view BytesOfArray(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TEST_F(Harness, ComparesFloats) {
  const struct {
    std::vector<float> actual, expected;
    double tolerance;
    bool matches;
  } rows[] = {
      {{1, 2.000001F}, {1, 2}, 1e-6, true},
      {{1, 2.00001F}, {1, 2}, 1e-6, false},
      {{1, 2.000001F}, {1, 2}, 0, false},
      {{1}, {1, 2}, 1e-6, false},
      {{-0.0F}, {0}, 0, false},
      {{-NAN}, {NAN}, 0, true},
      {{NAN}, {1}, 1e-6, false},
      {{1}, {NAN}, 1e-6, false},
      {{INFINITY}, {NAN}, 1e-6, false},
      {{NAN}, {INFINITY}, 1e-6, false},
      {{-INFINITY}, {INFINITY}, 1e-6, false},
      {{3e38F}, {INFINITY}, 1e-6, false},
      // An infinity must not widen the margin for the rest.
      {{INFINITY, 2}, {INFINITY, 1}, 1e-6, false},
  };
  for (const auto& row : rows) {
    const Elements expected = {WICK_FLOAT32, BytesOfArray(row.expected), row.tolerance};
    EXPECT_EQ(static_cast<bool>(ElementsMatch(BytesOfArray(row.actual), expected)), row.matches)
        << "row " << &row - rows;
  }
}

TEST_F(Harness, ComparesOtherDtypes) {
  const std::vector<int64_t> large = {INT64_MAX}, next = {INT64_MAX - 1};
  EXPECT_FALSE(ElementsMatch(BytesOfArray(next), {WICK_INT64, BytesOfArray(large), 1e-6}));
  const std::vector<float> complex = {1, 2}, conjugate = {1, -2};
  EXPECT_FALSE(
      ElementsMatch(BytesOfArray(conjugate), {WICK_COMPLEX64, BytesOfArray(complex), 1e-6}));
  EXPECT_FALSE(ElementsMatch("\2", {WICK_BOOL, "\1"}));
}

bool Passes(const Case& c) {
  CaseRun run(c, Memory::kCallers);
  run.Call();
  return static_cast<bool>(run.MatchesPyTorch());
}

TEST_F(Harness, RejectsEachKindOfWrongExpectation) {
  const auto found = std::ranges::find_if(AllCases(), [](const Case& c) {
    return c.call.function == "aoti_torch_clone" && c.results[0].layout.sizes == Ints{2, 3, 2};
  });
  ASSERT_NE(found, AllCases().end());
  ASSERT_TRUE(Passes(*found));

  const std::vector<float> ones(12, 1), nans(12, NAN);
  const std::function<void(Case&)> changes[] = {
      [&](Case& c) { c.results[0].elements.bytes = BytesOfArray(ones); },
      [&](Case& c) { c.results[0].elements.bytes = BytesOfArray(nans); },
      [&](Case& c) { c.storages[0].after = {WICK_FLOAT32, BytesOfArray(ones)}; },
      [](Case& c) { c.results[0].layout.sizes = {2, 2, 3}; },
      [](Case& c) { c.results[0].layout.sizes.push_back(1); },
      [](Case& c) { c.results[0].layout.strides[1]++; },
      [](Case& c) { c.results[0].layout.dtype = WICK_INT32; },
      [](Case& c) { c.results[0].base = 0; },
      [](Case& c) { c.results.clear(); },
      [](Case& c) { c.status = WICK_INVALID_ARGUMENT; },
      // It gives a view where a copy is expected.
      [](Case& c) { c.call.function = "aoti_torch_new_tensor_handle"; },
  };
  for (const auto& change : changes) {
    Case changed = *found;
    change(changed);
    EXPECT_FALSE(Passes(changed)) << "change " << &change - changes;
  }
}

TEST_F(Harness, RejectsAnotherMessage) {
  const auto found = std::ranges::find(AllCases(), WICK_INVALID_ARGUMENT, &Case::status);
  ASSERT_NE(found, AllCases().end());
  Case changed = *found;
  EXPECT_TRUE(Passes(changed));
  changed.message.remove_suffix(1);
  EXPECT_FALSE(Passes(changed));
}

// Has a parameter of each kind in wick_operator_kinds.h that needs more than a cast.
AOTITorchError Probe(const AtenTensorHandle* tensors, const AtenTensorHandle** optional_tensors,
                     const char* text, const char** optional_text, const int64_t** ints,
                     const double** reals, const int64_t** no_ints, double* real, int32_t* no_code,
                     AtenGeneratorOpaque** generator, int64_t* out_sum) {
  EXPECT_EQ(SizesOf(TensorOf(tensors[1])), Ints{1});
  EXPECT_TRUE(!optional_tensors[0] && SizesOf(TensorOf(*optional_tensors[1])) == Ints{1});
  EXPECT_TRUE(text == "mean"sv && *optional_text == "mean"sv);
  EXPECT_TRUE(!no_ints && !no_code && !generator);
  *out_sum = (*ints)[1] + static_cast<int64_t>((*reals)[1] + *real);
  return WICK_OK;
}

TEST_F(Harness, PassesEveryKindOfArgument) {
  Argument none, five, text, tensor, list;
  five.kind = Argument::kInteger;
  five.integer = 5;
  text.kind = Argument::kText;
  text.text = "mean";
  tensor.kind = Argument::kTensor;
  list.kind = Argument::kList;
  std::vector<Slot> slots;
  for (const Argument* argument :
       {&list, &list, &text, &text, &list, &list, &none, &five, &none, &none}) {
    slots.emplace_back().argument = argument;
  }
  const auto add_item = [&](size_t slot, const Argument& argument) {
    Slot& item = slots[slot].items.emplace_back();
    item.argument = &argument;
    if (&argument == &tensor) item.tensor = Floats({1}, {0});
  };
  add_item(0, tensor);
  add_item(0, tensor);
  add_item(1, none);
  add_item(1, tensor);
  for (const size_t slot : {4, 4, 5, 5}) add_item(slot, five);
  ASSERT_EQ(Adapt<Probe>(slots), WICK_OK);
  EXPECT_EQ(slots.back().scalar, (std::vector<char>{15, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_F(Harness, RejectsADamagedFile) {
  EXPECT_TRUE(Decode("wick conformance 1\n\4\2\3\1a\5\0"sv));
  EXPECT_FALSE(Decode("wick conformance 0\n\4\2\3\1a\5\0"sv));
  EXPECT_FALSE(Decode("wick conformance 1\n\4\2\3\1a"sv));
  EXPECT_FALSE(Decode("wick conformance 1\n\4\2\3\1a\5\1"sv));
}

}  // namespace
}  // namespace wick::test
