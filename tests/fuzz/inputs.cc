// Runs the toy model on any inputs. It must refuse those that break its signature, take the others
// unless an index is out of range, and be right afterwards either way.

#include <algorithm>
#include <cstring>

#include "shim/core/tensor.h"
#include "tests/fuzz/source.h"
#include "tests/shim/toy_model.h"
#include "tests/support/status.h"

namespace wick::test {
namespace {

using Inputs = std::vector<wick_tensor_t*>;

Inputs MakeInputs(Source& source) {
  const int64_t batch = source.OneIn(16) ? 999 + source.Below(3) : source.Below(6);
  const std::pair<wick_dtype_t, Ints> ports[] = {
      {WICK_FLOAT32, {batch, 2}}, {WICK_INT64, {batch}}, {WICK_FLOAT32, {2}}};
  Inputs inputs(source.OneIn(16) ? source.Below(6) : 3);
  for (size_t i = 0; i < inputs.size(); i++) {
    const bool any = i >= 3 || source.OneIn(6);
    inputs[i] = any ? source.AnyTensor() : source.TensorOf(ports[i].first, ports[i].second);
  }
  return inputs;
}

bool Is(const wick_tensor_t* tensor, wick_dtype_t dtype, const Ints& sizes) {
  return wick_tensor_check("", "", tensor) == WICK_OK && tensor->dtype == dtype &&
         SizesOf(tensor) == sizes;
}

bool AreAcceptable(const Inputs& inputs) {
  if (inputs.size() != 3 || !inputs[0] || inputs[0]->rank != 2) return false;
  const int64_t batch = inputs[0]->sizes[0];
  if (batch > 1000 || !Is(inputs[0], WICK_FLOAT32, {batch, 2}) ||
      !Is(inputs[1], WICK_INT64, {batch}) || !Is(inputs[2], WICK_FLOAT32, {2})) {
    return false;
  }
  std::vector<int64_t> indices(batch);
  const std::string bytes = BytesOf(inputs[1]);
  std::ranges::copy(bytes, reinterpret_cast<char*>(indices.data()));
  return std::ranges::all_of(indices, [](int64_t index) { return index == 0 || index == 1; });
}

// The model writes to its last input, so Wick may also refuse one that shares memory.
bool WritesToSharedMemory(const Inputs& inputs) {
  const wick_tensor_t* total = inputs[2];
  return total->strides[0] == 0 || total->storage == inputs[0]->storage;
}

void RunOnce(Source& source, TestAllocator& /*allocator*/) {
  const Model model = MakeModel();
  const Inputs inputs = MakeInputs(source);
  const bool acceptable = AreAcceptable(inputs);
  std::vector<wick_tensor_t*> outputs(source.OneIn(32) ? source.Below(7) : 4);
  const wick_status_t status = wick_model_run(model.get(), inputs.data(), inputs.size(),
                                              outputs.data(), outputs.size(), nullptr);
  if (!acceptable || outputs.size() != 4) {
    EXPECT_EQ(status, WICK_INVALID_ARGUMENT) << wick_last_error();
  } else if (!WritesToSharedMemory(inputs)) {
    EXPECT_OK(status);
  }
  for (wick_tensor_t* output : outputs) {
    EXPECT_EQ(output != nullptr, status == WICK_OK);
    wick_tensor_release(output);
  }

  ToyRun next;
  ASSERT_OK(next.On(model));
  next.ExpectOutputs(status == WICK_OK ? 2 : 1);
}

}  // namespace
}  // namespace wick::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t bytes) {
  return wick::test::Fuzz(data, bytes, wick::test::RunOnce);
}
