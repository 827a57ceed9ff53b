#include "backends/aten_lite/sorting/search.h"

#include "backends/aten_lite/sorting/keys.h"

void wick_lite_search(const wick_tensor_t* out, const wick_tensor_t* sequence,
                      const int64_t* sorter, const wick_tensor_t* values, bool right) {
  const wick_dtype_t dtype = sequence->dtype;
  const size_t count = (size_t)wick_tensor_numel(values);
  const size_t length = (size_t)sequence->sizes[sequence->rank - 1];
  const size_t per_row = sequence->rank > 1 ? (size_t)values->sizes[values->rank - 1] : count;
  const void* sequence_data = wick_tensor_data(sequence);
  const void* value_data = wick_tensor_data(values);
  int64_t* places = wick_tensor_data(out);
  for (size_t i = 0; i < count; i++) {
    const size_t row = i / per_row * length;
    const uint64_t key = wick_key(dtype, value_data, i);
    size_t low = 0;
    for (size_t high = length; low < high;) {
      const size_t middle = low + (high - low) / 2;
      const size_t at = row + (sorter ? (size_t)sorter[row + middle] : middle);
      const uint64_t probe = wick_key(dtype, sequence_data, at);
      // A NaN on either side sends PyTorch's search to the right.
      if ((right ? probe <= key : probe < key) || wick_key_is_nan(dtype, probe)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    places[i] = (int64_t)low;
  }
}
