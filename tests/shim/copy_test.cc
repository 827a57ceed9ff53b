#include "shim/core/copy.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <string>

#include "shim/core/rows.h"
#include "tests/support/status.h"
#include "tests/support/tensors.h"
#include "tests/support/test_allocator.h"

namespace wick::test {
namespace {

using Rows = LeakCheckedTest;
using Copy = LeakCheckedTest;

TEST_F(Rows, AreAsLongAsEveryOperandAllows) {
  const struct {
    Ints sizes, first, second, lengths;
  } rows[] = {
      {{}, {}, {}, {1}},
      {{2, 0}, {1, 1}, {1, 1}, {}},
      {{2, 1, 3}, {3, 7, 1}, {6, 0, 2}, {6}},
      {{2, 3}, {3, 1}, {0, 0}, {6}},
      {{2, 3}, {3, 1}, {1, 2}, {3, 3}},
      {{2, 2, 3}, {6, 3, 1}, {7, 3, 1}, {6, 6}},
      // The outermost carries on where a row ends, but the middle one lies between.
      {{2, 2, 3}, {3, 6, 1}, {3, 6, 1}, {3, 3, 3, 3}},
  };
  const Tensor bytes = Empty(WICK_INT8, {16}), doubles = Empty(WICK_FLOAT64, {16});
  for (const auto& row : rows) {
    const Tensor a = View(bytes, row.sizes, row.first), b = View(doubles, row.sizes, row.second);
    const wick_tensor_t* tensors[] = {a.get(), b.get()};
    Ints lengths;
    for (wick_rows_t walk = wick_rows(2, tensors); walk.length; wick_rows_next(&walk)) {
      lengths.push_back(walk.length);
    }
    EXPECT_EQ(lengths, row.lengths) << "row " << &row - rows;
  }
}

// Its dimensions are in any order, some with gaps, and with `repeats` some with a stride of 0.
Tensor RandomView(const Tensor& base, const Ints& sizes, bool repeats, std::minstd_rand& random) {
  std::vector<size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  if (random() % 2) std::ranges::shuffle(order, random);
  Ints strides(sizes.size());
  int64_t stride = 1;
  for (const size_t d : order) {
    if (random() % 4 == 0) stride++;
    strides[sizes.size() - 1 - d] = repeats && random() % 5 == 0 ? 0 : stride;
    stride *= sizes[sizes.size() - 1 - d];
  }
  return View(base, sizes, strides, static_cast<int64_t>(random() % 3));
}

TEST_F(Copy, MovesEachElementAndNothingElse) {
  for (const wick_dtype_t dtype :
       {WICK_INT8, WICK_INT16, WICK_INT32, WICK_INT64, WICK_COMPLEX128}) {
    const Tensor from = Empty(dtype, {256});
    char* data = static_cast<char*>(wick_tensor_data(from.get()));
    // New memory is all 0xFF, so bytes below that show what was written.
    for (size_t i = 0; i < from->storage->bytes; i++) data[i] = static_cast<char>(i % 251);
    for (uint32_t seed = 1; seed <= 100; seed++) {
      SCOPED_TRACE(std::string(wick_dtype_name(dtype)) + ", seed " + std::to_string(seed));
      std::minstd_rand random(seed);
      Ints sizes(random() % 5);
      for (int64_t& size : sizes) size = static_cast<int64_t>(1 + random() % 3);
      const Tensor to = Empty(dtype, {256});
      const Tensor source = RandomView(from, sizes, true, random);
      const Tensor target = RandomView(to, sizes, false, random);
      const std::string expected = BytesOf(source.get());

      wick_tensor_copy(target.get(), source.get());
      EXPECT_EQ(BytesOf(target.get()), expected);
      wick_tensor_zero(target.get());
      EXPECT_EQ(BytesOf(target.get()), std::string(expected.size(), '\0'));
      std::string whole = BytesOf(to.get());
      std::erase(whole, '\xFF');
      EXPECT_EQ(whole.size(), expected.size());
    }
  }
}

TEST_F(Copy, ContiguousCopiesOnlyIfItMust) {
  const Tensor base = Floats({2, 2}, {1, 2, 3, 4});
  Tensor result;
  ASSERT_OK(wick_tensor_contiguous(View(base, {1, 3}, {9, 1}, 1).get(), Out(result)));
  EXPECT_EQ(result->storage, base->storage);
  ASSERT_OK(wick_tensor_contiguous(View(base, {2, 2}, {1, 2}).get(), Out(result)));
  EXPECT_EQ(StridesOf(result.get()), (Ints{2, 1}));
  EXPECT_EQ(FloatsOf(result), (std::vector<float>{1, 3, 2, 4}));
}

}  // namespace
}  // namespace wick::test
