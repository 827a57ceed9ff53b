#include "tests/support/tensors.h"

#include <algorithm>

#include "shim/core/tensor.h"
#include "tests/support/status.h"

namespace wick::test {

Tensor Empty(wick_dtype_t dtype, const Ints& sizes) {
  Tensor tensor;
  EXPECT_OK(wick_tensor_create(dtype, sizes.data(), static_cast<int>(sizes.size()), Out(tensor)));
  return tensor;
}

Tensor Floats(const Ints& sizes, const std::vector<float>& values) {
  Tensor tensor = Empty(WICK_FLOAT32, sizes);
  EXPECT_EQ(wick_tensor_numel(tensor.get()), std::ssize(values));
  std::ranges::copy(values, static_cast<float*>(wick_tensor_data(tensor.get())));
  return tensor;
}

Tensor View(const Tensor& base, const Ints& sizes, const Ints& strides, int64_t offset) {
  Tensor view;
  EXPECT_OK(wick_tensor_view(base.get(), base->dtype, sizes.data(), strides.data(),
                             std::ssize(sizes), offset, Out(view)));
  return view;
}

Ints SizesOf(const wick_tensor_t* tensor) {
  return {wick_tensor_sizes(tensor), wick_tensor_sizes(tensor) + wick_tensor_rank(tensor)};
}

Ints StridesOf(const wick_tensor_t* tensor) {
  return {wick_tensor_strides(tensor), wick_tensor_strides(tensor) + wick_tensor_rank(tensor)};
}

std::string BytesOf(const wick_tensor_t* tensor) {
  const size_t item_bytes = wick_dtype_bytes(tensor->dtype);
  const char* data = static_cast<const char*>(wick_tensor_data(tensor));
  std::string bytes;
  for (int64_t i = 0; i < wick_tensor_numel(tensor); i++) {
    int64_t index = 0;
    int64_t rest = i;
    for (int d = tensor->rank - 1; d >= 0; rest /= tensor->sizes[d--]) {
      index += rest % tensor->sizes[d] * tensor->strides[d];
    }
    bytes.append(data + static_cast<size_t>(index) * item_bytes, item_bytes);
  }
  return bytes;
}

std::vector<float> FloatsOf(const Tensor& tensor) {
  if (!tensor || tensor->dtype != WICK_FLOAT32) {
    ADD_FAILURE() << "not a float32 tensor";
    return {};
  }
  const std::string bytes = BytesOf(tensor.get());
  std::vector<float> values(bytes.size() / sizeof(float));
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

}  // namespace wick::test
