// A program written by hand in the manner of generated code, with one of everything:
//
//   def forward(x, index, total):         # float32 [batch, 2], int64 [batch], float32 [2]
//       y = linear(x, weight, bias) + table[index, None]
//       self.calls += 1                   # state, exported as 10
//       total += x.sum(0)
//       return y, self.calls, bias, x.T
//
// `weight` is [[1, 2], [3, 4], [5, 6]], `bias` is [0.5, 0.25, 0.125] and `table` is [0, 100].

#ifndef WICK_TESTS_SHIM_TOY_MODEL_H_
#define WICK_TESTS_SHIM_TOY_MODEL_H_

#include <array>
#include <string>
#include <string_view>

#include "shim/model/loader.h"
#include "shim/prelude/program.h"
#include "tests/support/tensors.h"

namespace wick::test {

using Loader = std::unique_ptr<wick_loader_t, Releaser<wick_loader_destroy>>;
using Weights = std::unique_ptr<wick_weights_t, Releaser<wick_weights_destroy>>;
using Model = std::unique_ptr<wick_model_t, Releaser<wick_model_destroy>>;

const wick_program_t* ToyProgram();
const std::string& ToyFile();

Weights MakeWeights(const wick_program_t* program = ToyProgram(),
                    std::string_view file = ToyFile());
Model MakeModel(const Weights& weights = MakeWeights());

// Gives the file to a loader `piece_bytes` at a time.
wick_status_t LoadInPieces(std::string_view file, size_t piece_bytes, Weights& weights);

// Row i of `x` is [i, 1], and the indices alternate between 0 and 1.
struct ToyRun {
  explicit ToyRun(int64_t batch = 2);

  // After a failure, it checks that every output is NULL.
  wick_status_t On(const Model& model, const wick_run_options_t* options = nullptr);
  // That the outputs are right for the model's `count`th run, with `x` as it was made.
  void ExpectOutputs(int count) const;

  Tensor x, index, total;
  std::array<Tensor, 4> outputs;
};

}  // namespace wick::test

#endif  // WICK_TESTS_SHIM_TOY_MODEL_H_
