#include "shim/core/view.h"

wick_tensor_t wick_view_move(const wick_tensor_t* base, int from, int to) {
  wick_tensor_t view = *base;
  const int step = from < to ? 1 : -1;
  for (int d = from; d != to; d += step) {
    view.sizes[d] = base->sizes[d + step];
    view.strides[d] = base->strides[d + step];
  }
  view.sizes[to] = base->sizes[from];
  view.strides[to] = base->strides[from];
  return view;
}

wick_tensor_t wick_view_unsqueeze(const wick_tensor_t* base, int dimension) {
  wick_tensor_t longer = *base;
  longer.sizes[base->rank] = 1;
  longer.strides[base->rank] = 0;
  longer.rank++;
  return wick_view_move(&longer, base->rank, dimension);
}

wick_tensor_t wick_view_select(const wick_tensor_t* base, int dimension, int64_t index) {
  wick_tensor_t view = wick_view_move(base, dimension, base->rank - 1);
  view.offset += index * base->strides[dimension];
  view.rank--;
  return view;
}

wick_tensor_t wick_view_reshape(const wick_tensor_t* base, const int64_t* sizes, int rank) {
  wick_tensor_t view = *base;
  view.rank = rank;
  int64_t stride = 1;
  for (int d = rank - 1; d >= 0; d--) {
    view.sizes[d] = sizes[d];
    view.strides[d] = stride;
    stride *= sizes[d];
  }
  return view;
}

bool wick_view_expand(const wick_tensor_t* base, const int64_t* sizes, int rank,
                      wick_tensor_t* out_view) {
  if (base->rank > rank) return false;
  wick_tensor_t view = *base;
  view.rank = rank;
  for (int d = 0; d < rank; d++) {
    const int own = d - (rank - base->rank);
    const int64_t size = own < 0 ? 1 : base->sizes[own];
    if (size != 1 && size != sizes[d]) return false;
    view.sizes[d] = sizes[d];
    view.strides[d] = size == 1 ? 0 : base->strides[own];
  }
  *out_view = view;
  return true;
}
