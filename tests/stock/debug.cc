// Calls the shim as stock code does, through PyTorch's own header.
//
//   debug print|save NAME DTYPE OFFSET SIZE... STRIDE... <STORAGE
//   debug check|warn|complex|version

#include <torch/csrc/inductor/aoti_torch/c/shim.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>
#include <vector>

static void must(AOTITorchError status) {
  if (status != AOTI_TORCH_SUCCESS) std::exit(1);
}

static AtenTensorHandle read_tensor(int count, char** words) {
  alignas(16) static char storage[1 << 16];
  std::fread(storage, 1, sizeof storage, stdin);
  std::vector<int64_t> numbers;
  for (int i = 0; i < count; i++) numbers.push_back(std::atoll(words[i]));
  const int rank = count / 2 - 1;
  AtenTensorHandle tensor = nullptr;
  must(aoti_torch_create_tensor_from_blob(storage, rank, numbers.data() + 2,
                                          numbers.data() + 2 + rank, numbers[1], numbers[0],
                                          aoti_torch_device_type_cpu(), -1, &tensor));
  return tensor;
}

static void print_item(AtenTensorHandle tensor) {
  int32_t dtype = 0;
  c10::complex<float> item;
  must(aoti_torch_get_dtype(tensor, &dtype));
  must(aoti_torch_item_complex64(tensor, &item));
  std::printf("%d %g %g\n", dtype, item.real(), item.imag());
}

int main(int count, char** words) {
  const std::string_view command = words[1];
  if (command == "print") {
    aoti_torch_print_tensor_handle(read_tensor(count - 3, words + 3), words[2]);
  } else if (command == "save") {
    aoti_torch_save_tensor_handle(read_tensor(count - 3, words + 3), words[2], "after", "kernel");
  } else if (command == "check") {
    aoti_torch_check(true, "run", "model.cpp", 1, "this holds");
    try {
      aoti_torch_check(false, "run", "model.cpp", 2, "index out of bounds");
    } catch (const std::exception& error) {
      std::printf("%s\n", error.what());
    }
  } else if (command == "warn") {
    aoti_torch_warn("run", "model.cpp", 3, "slow path");
  } else if (command == "complex") {
    AtenTensorHandle tensor = nullptr;
    must(aoti_torch_scalar_to_tensor_complex64({1.5F, -2.0F}, &tensor));
    print_item(tensor);
    must(aoti_torch_scalar_to_tensor_complex128({-0.25, 3.0}, &tensor));
    print_item(tensor);
  } else {
    std::printf("%" PRIu64 "\n", aoti_torch_abi_version());
  }
}
