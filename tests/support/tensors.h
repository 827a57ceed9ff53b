// Owning and reading tensors in tests.

#ifndef WICK_TESTS_SUPPORT_TENSORS_H_
#define WICK_TESTS_SUPPORT_TENSORS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "wick.h"
#include "wick_shim.h"

namespace wick::test {

template <auto release>
struct Releaser {
  template <typename T>
  void operator()(T* object) const {
    release(object);
  }
};

using Tensor = std::unique_ptr<wick_tensor_t, Releaser<wick_tensor_release>>;
using Ints = std::vector<int64_t>;

inline AtenTensorHandle HandleOf(wick_tensor_t* tensor) {
  return reinterpret_cast<AtenTensorHandle>(tensor);
}
inline AtenTensorHandle HandleOf(const Tensor& tensor) { return HandleOf(tensor.get()); }
inline wick_tensor_t* TensorOf(AtenTensorHandle handle) {
  return reinterpret_cast<wick_tensor_t*>(handle);
}

// Stands for an `out_` argument, and hands what it is given to `owner` after the call. It starts
// as a marker, so a function that fails without clearing it does not go unnoticed.
template <typename Owner>
class Out {
 public:
  using Pointer = typename Owner::pointer;

  explicit Out(Owner& owner) : owner_(owner) {}
  Out(const Out&) = delete;
  ~Out() { owner_.reset(pointer_ == Unset() ? ReportUnset() : pointer_); }

  operator Pointer*() { return &pointer_; }
  operator AtenTensorHandle*() { return reinterpret_cast<AtenTensorHandle*>(&pointer_); }

 private:
  Pointer Unset() { return reinterpret_cast<Pointer>(this); }
  static Pointer ReportUnset() {
    ADD_FAILURE() << "an out_ argument was neither set nor cleared";
    return nullptr;
  }

  Owner& owner_;
  Pointer pointer_ = Unset();
};

// A row-major tensor that owns its memory, which holds whatever the allocator left there.
Tensor Empty(wick_dtype_t dtype, const Ints& sizes);
Tensor Floats(const Ints& sizes, const std::vector<float>& values);
// A view of `base`, with `offset` counted from the start of its storage.
Tensor View(const Tensor& base, const Ints& sizes, const Ints& strides, int64_t offset = 0);

Ints SizesOf(const wick_tensor_t* tensor);
Ints StridesOf(const wick_tensor_t* tensor);
// The elements in row-major order, gathered without Wick's help.
std::string BytesOf(const wick_tensor_t* tensor);
std::vector<float> FloatsOf(const Tensor& tensor);

}  // namespace wick::test

#endif  // WICK_TESTS_SUPPORT_TENSORS_H_
