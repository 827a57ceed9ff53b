// Runs a stock AOTInductor model of one float32 input and output: run_model SIZE... <INPUT >OUTPUT

#include <torch/csrc/inductor/aoti_runtime/interface.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "wick_shim.h"

static void check(int32_t status) {
  if (status == 0) return;
  std::fprintf(stderr, "%s\n", wick_last_error());
  std::exit(1);
}

int main(int count, char** arguments) {
  std::vector<int64_t> sizes;
  for (int i = 1; i < count; i++) sizes.push_back(std::atoll(arguments[i]));
  wick_tensor_t* input = nullptr;
  check(wick_tensor_create(WICK_FLOAT32, sizes.data(), count - 1, &input));
  std::fread(wick_tensor_data(input), sizeof(float), wick_tensor_numel(input), stdin);

  AOTInductorModelContainerHandle model = nullptr;
  check(AOTInductorModelContainerCreateWithDevice(&model, 1, "cpu", nullptr));
  // A handle is a wick_tensor_t. The run takes the inputs over.
  auto input_handle = reinterpret_cast<AtenTensorHandle>(input);
  AtenTensorHandle output_handle = nullptr;
  check(AOTInductorModelContainerRun(model, &input_handle, 1, &output_handle, 1, nullptr, nullptr));

  auto* output = reinterpret_cast<wick_tensor_t*>(output_handle);
  std::fwrite(wick_tensor_data(output), sizeof(float), wick_tensor_numel(output), stdout);
  wick_tensor_release(output);
  check(AOTInductorModelContainerDelete(model));
  // It fails if any of Wick's memory is still held.
  check(wick_set_allocator(nullptr));
}
