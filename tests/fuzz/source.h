// Turns a fuzzer's bytes into arguments. Most are ordinary and agree with each other, so that calls
// get past their checks; a few are extreme.

#ifndef WICK_TESTS_FUZZ_SOURCE_H_
#define WICK_TESTS_FUZZ_SOURCE_H_

#include <fuzzer/FuzzedDataProvider.h>

#include <list>
#include <string>
#include <vector>

#include "shim/core/tensor.h"
#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

namespace wick::test {

// It owns the tensors that it makes.
class Source : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  int Below(int count) { return ConsumeIntegralInRange(0, count - 1); }
  // Never true once the bytes have run out.
  bool OneIn(int count) { return Below(count) == count - 1; }

  int64_t Integer();
  double Real();
  std::string Text();
  // Usually the same one each time.
  wick_dtype_t Dtype();
  // Of few elements, though the other sizes of an empty tensor may be huge.
  Ints Sizes();

  // With any strides and values. NULL if Wick refuses to make it.
  wick_tensor_t* TensorOf(wick_dtype_t dtype, const Ints& sizes);
  // It may also be an earlier one or a view of it, or undefined, or reach past a shrunken storage.
  wick_tensor_t* AnyTensor();

 private:
  Ints Strides(const Ints& sizes);
  void Fill(wick_dtype_t dtype, char* data, size_t bytes);
  wick_tensor_t* Keep(wick_tensor_t* tensor) { return tensors_.emplace_back(tensor).get(); }

  wick_tensor_t undefined_ = {};
  wick_dtype_t usual_dtype_ = -1;
  Ints usual_sizes_;
  std::list<std::vector<char>> buffers_;
  std::vector<Tensor> tensors_;
};

// Runs one input under a leak check and a memory limit, and aborts if an expectation failed.
int Fuzz(const uint8_t* data, size_t bytes, void (*test)(Source&, TestAllocator&));

}  // namespace wick::test

#endif  // WICK_TESTS_FUZZ_SOURCE_H_
