// Calls any row of the operator table with any arguments. It must give a status, with a message
// that is its own if it fails, and results that lie inside their storage if it does not.
//
// WICK_FUZZ_ONLY, if set, keeps to the rows whose names contain it.

#include <cstdlib>
#include <memory>
#include <string_view>

#include "shim/core/tensor.h"
#include "shim/ops/cpu.h"
#include "shim/prelude/layers.h"
#include "tests/fuzz/source.h"
#include "tests/support/status.h"

namespace wick::test {
namespace {

template <typename T>
struct List {
  T* values;
  int64_t count;
};

// One call's arguments. Each list is an allocation of its own, so that reading past it shows.
class Arguments {
 public:
  explicit Arguments(Source& source) : source_(source) {}

  AtenTensorHandle Handle() { return HandleOf(source_.AnyTensor()); }
  AtenTensorHandle NullableHandle() { return source_.ConsumeBool() ? Handle() : nullptr; }
  const AtenTensorHandle* OptionalHandle() { return Optional(&Arguments::Handle); }
  int64_t Integer() { return source_.Integer(); }
  int32_t Flag() { return source_.ConsumeBool(); }
  int32_t Code() {
    return source_.ConsumeBool() ? source_.Dtype() : static_cast<int32_t>(Integer());
  }
  double Real() { return source_.Real(); }
  const char* Text() { return Keep(source_.Text())->c_str(); }

  template <typename T>
  T* Optional(T (Arguments::*make)()) {
    return source_.ConsumeBool() ? Keep((this->*make)()) : nullptr;
  }

  template <typename T>
  List<T> Many(T (Arguments::*make)()) {
    if (count_ < 0 || source_.OneIn(3)) {
      count_ = source_.OneIn(32) ? source_.Below(40) : source_.PickValueInArray({2, 1, 3, 0, 4, 6});
    }
    std::vector<T>& values = *Keep(std::vector<T>(count_));
    for (T& value : values) value = (this->*make)();
    return {values.data(), count_};
  }

  template <typename T>
  List<const T*> OptionalMany(T (Arguments::*make)()) {
    if (!source_.ConsumeBool()) return {nullptr, 0};
    const List<T> list = Many(make);
    return {Keep<const T*>(list.values), list.count};
  }

  AtenTensorHandle* OwnResult() { return results_.emplace_back(Keep<AtenTensorHandle>(nullptr)); }
  AtenTensorHandle* Result() { return source_.OneIn(16) ? nullptr : OwnResult(); }

  template <typename T>
  T* Keep(T value) {
    return static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
  }

  void CheckResults(wick_status_t status) const {
    for (const AtenTensorHandle* result : results_) {
      const Tensor tensor(TensorOf(*result));
      EXPECT_TRUE(status == WICK_OK || !tensor) << "a failed call gave a tensor";
      if (!tensor || !tensor->storage) continue;
      size_t bytes = 0;
      EXPECT_OK(wick_tensor_reach(tensor->dtype, tensor->sizes, tensor->strides, tensor->rank,
                                  tensor->offset, &bytes));
      EXPECT_LE(bytes, tensor->storage->bytes);
    }
  }

 private:
  Source& source_;
  int64_t count_ = -1;
  std::vector<std::shared_ptr<void>> kept_;
  std::vector<AtenTensorHandle*> results_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#define MAKE_TENSOR(name) const auto name = maker.Handle();
#define MAKE_MUTABLE(name) const auto name = maker.Handle();
#define MAKE_OPTIONAL_TENSOR(name) const auto name = maker.Optional(&Arguments::Handle);
#define MAKE_NULLABLE_TENSOR(name) const auto name = maker.NullableHandle();
#define MAKE_TENSORS(name) const auto name = maker.Many(&Arguments::Handle);
#define MAKE_OPTIONAL_TENSORS(name) const auto name = maker.Many(&Arguments::OptionalHandle);
#define MAKE_INT(name) const auto name = maker.Integer();
#define MAKE_BOOL(name) const auto name = maker.Flag();
#define MAKE_CODE(name) const auto name = maker.Code();
#define MAKE_REAL(name) const auto name = maker.Real();
#define MAKE_FLOAT(name) const auto name = static_cast<float>(maker.Real());
#define MAKE_TEXT(name) const auto name = maker.Text();
#define MAKE_INTS(name) const auto name = maker.Many(&Arguments::Integer);
#define MAKE_OPTIONAL_INT(name) const auto name = maker.Optional(&Arguments::Integer);
#define MAKE_OPTIONAL_BOOL(name) const auto name = maker.Optional(&Arguments::Flag);
#define MAKE_OPTIONAL_CODE(name) const auto name = maker.Optional(&Arguments::Code);
#define MAKE_OPTIONAL_REAL(name) const auto name = maker.Optional(&Arguments::Real);
#define MAKE_OPTIONAL_TEXT(name) const auto name = maker.Optional(&Arguments::Text);
#define MAKE_OPTIONAL_INTS(name) const auto name = maker.OptionalMany(&Arguments::Integer);
#define MAKE_OPTIONAL_REALS(name) const auto name = maker.OptionalMany(&Arguments::Real);
#define MAKE_OPTIONAL_DEVICE(name) const auto name = maker.Optional(&Arguments::Flag);
#define MAKE_OPTIONAL_GENERATOR(name) const auto name = nullptr;
#define MAKE_RESULT(name) const auto name = maker.Result();
#define MAKE_OWN_RESULT(name) const auto name = maker.OwnResult();  // It may not be NULL.
#define MAKE_INT_RESULT(name) const auto name = maker.Keep<int64_t>(0);
// NOLINTEND(bugprone-macro-parentheses)

#define PASS_TENSOR(name) (name)
#define PASS_MUTABLE(name) (name)
#define PASS_OPTIONAL_TENSOR(name) (name)
#define PASS_NULLABLE_TENSOR(name) (name)
#define PASS_TENSORS(name) (name).values, (name).count
#define PASS_OPTIONAL_TENSORS(name) (name).values, (name).count
#define PASS_INT(name) (name)
#define PASS_BOOL(name) (name)
#define PASS_CODE(name) (name)
#define PASS_REAL(name) (name)
#define PASS_FLOAT(name) (name)
#define PASS_TEXT(name) (name)
#define PASS_INTS(name) (name).values, (name).count
#define PASS_OPTIONAL_INT(name) (name)
#define PASS_OPTIONAL_BOOL(name) (name)
#define PASS_OPTIONAL_CODE(name) (name)
#define PASS_OPTIONAL_REAL(name) (name)
#define PASS_OPTIONAL_TEXT(name) (name)
#define PASS_OPTIONAL_INTS(name) (name).values, (name).count
#define PASS_OPTIONAL_REALS(name) (name).values, (name).count
#define PASS_OPTIONAL_DEVICE(name) (name), 0
#define PASS_OPTIONAL_GENERATOR(name) (name)
#define PASS_RESULT(name) (name)
#define PASS_OWN_RESULT(name) (name)
#define PASS_INT_RESULT(name) (name)

constexpr char kNoMessage[] = "nothing has failed";

struct Row {
  std::string_view name;
  wick_status_t (*call)(Arguments&);
};

#define WICK_OPERATOR(entry, op, ...)                                     \
  {#entry, [](Arguments& maker) {                                         \
     WICK_EACH(MAKE, WICK_NOTHING, __VA_ARGS__)                           \
     wick_set_error("%s", kNoMessage);                                    \
     return aoti_torch_##entry(WICK_EACH(PASS, WICK_COMMA, __VA_ARGS__)); \
   }},

constexpr Row kRows[] = {
#include "tests/fuzz/other_operators.def"
#include "wick_operators.def"
};

void CallOne(Source& source, TestAllocator& /*allocator*/) {
  static const std::vector<Row> rows = [] {
    const char* only = std::getenv("WICK_FUZZ_ONLY");
    std::vector<Row> chosen;
    for (const Row& row : kRows) {
      if (!only || row.name.find(only) != std::string_view::npos) chosen.push_back(row);
    }
    return chosen;
  }();
  ASSERT_FALSE(rows.empty()) << "no row matches WICK_FUZZ_ONLY";
  const size_t choice = source.ConsumeIntegral<uint16_t>();
  const Row& row = rows[choice % rows.size()];
  Arguments arguments(source);
  wick_thread_seed(0);
#ifdef WICK_CPU_XNNPACK
  // Otherwise only this CPU's best kernels would run.
  static const int isa_count = wick_xnn_isa_count();
  wick_xnn_limit_isas(isa_count - static_cast<int>(choice / rows.size() % isa_count));
#endif
  const wick_status_t status = row.call(arguments);
  EXPECT_TRUE(status >= WICK_OK && status <= WICK_OUT_OF_MEMORY) << row.name << ": " << status;
  EXPECT_TRUE(status == WICK_OK || std::string_view(wick_last_error()) != kNoMessage) << row.name;
  arguments.CheckResults(status);
}

}  // namespace
}  // namespace wick::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t bytes) {
  return wick::test::Fuzz(data, bytes, wick::test::CallOne);
}
