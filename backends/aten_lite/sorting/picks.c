#include "backends/aten_lite/sorting/picks.h"

#include "backends/aten_lite/lanes.h"
#include "backends/aten_lite/sorting/keys.h"

// A heap serves topk where at most one element in this many is wanted.
enum { HEAP_RATIO = 64 };

static bool is_nan(const wick_keyed_lane_t* lane, size_t place) {
  return wick_key_is_nan(lane->dtype, lane->entries[place].key);
}

void wick_pick_sorted(const wick_keyed_lane_t* lane) {
  wick_sort_entries(lane->entries, lane->count);
}

void wick_pick_stably_sorted(const wick_keyed_lane_t* lane) {
  wick_sort_entries_stably(lane->entries, lane->count);
}

static bool suits_heap(const wick_keyed_lane_t* lane) {
  return lane->k <= lane->count / HEAP_RATIO;
}

void wick_pick_first_k(const wick_keyed_lane_t* lane) {
  if (suits_heap(lane)) {
    wick_sort_least_entries(lane->entries, lane->count, lane->k);
  } else {
    wick_split_entries(lane->entries, lane->count, lane->k - 1);
  }
}

void wick_pick_first_k_sorted(const wick_keyed_lane_t* lane) {
  wick_pick_first_k(lane);
  if (!suits_heap(lane)) wick_sort_entries(lane->entries, lane->k - 1);
}

void wick_pick_kth(const wick_keyed_lane_t* lane) {
  wick_select_entry(lane->entries, lane->count, lane->k - 1);
  lane->entries[0] = lane->entries[lane->k - 1];
}

// Sorts the lane, and returns how many entries come before its NaNs.
static size_t sort_numbers(const wick_keyed_lane_t* lane) {
  wick_pick_stably_sorted(lane);
  size_t numbers = lane->count;
  while (numbers > 0 && is_nan(lane, numbers - 1)) numbers--;
  return numbers;
}

void wick_pick_median(const wick_keyed_lane_t* lane) {
  const size_t numbers = sort_numbers(lane);
  lane->entries[0] = lane->entries[numbers < lane->count ? numbers : (numbers - 1) / 2];
}

void wick_pick_median_of_numbers(const wick_keyed_lane_t* lane) {
  const size_t numbers = sort_numbers(lane);
  if (numbers > 0) {
    lane->entries[0] = lane->entries[(numbers - 1) / 2];
  } else {
    // Among nothing but NaNs, PyTorch's choice is that of an unstable selection.
    wick_split_entries(lane->entries, lane->count, 0);
  }
}

void wick_pick_mode(const wick_keyed_lane_t* lane) {
  wick_pick_sorted(lane);
  size_t best = 0;
  size_t longest = 0;
  size_t run = 0;
  for (size_t i = 0; i < lane->count; i++) {
    const bool repeats = i > 0 && lane->entries[i].key == lane->entries[i - 1].key;
    run = repeats && !is_nan(lane, i) ? run + 1 : 1;
    if (run > longest) {
      longest = run;
      best = i;
    }
  }
  lane->entries[0] = lane->entries[best];
}

void wick_pick_greatest(const wick_keyed_lane_t* lane) {
  for (size_t i = 1; i < lane->count; i++) {
    if (lane->entries[i].key > lane->entries[0].key) lane->entries[0] = lane->entries[i];
  }
}

// The later of two equal elements wins, and NaN beats any number.
void wick_pick_running_greatest(const wick_keyed_lane_t* lane) {
  for (size_t i = 1; i < lane->count; i++) {
    if (lane->entries[i].key < lane->entries[i - 1].key) lane->entries[i] = lane->entries[i - 1];
  }
}

void wick_pick_running_least(const wick_keyed_lane_t* lane) {
  for (size_t i = 0; i < lane->count; i++) {
    if (!is_nan(lane, i)) lane->entries[i].key = ~lane->entries[i].key;
  }
  wick_pick_running_greatest(lane);
}

wick_status_t wick_lite_pick(const wick_tensor_t* values, const wick_tensor_t* indices,
                             const wick_tensor_t* in, int dimension, wick_pick_t pick) {
  const wick_lanes_t from = wick_lanes(in, dimension);
  const wick_lanes_t to = wick_lanes(values, dimension);
  if (from.inner == 0 || to.inner == 0) return WICK_OK;
  WICK_SCOPED_BLOCK wick_entry_t* entries = wick_block_allocate(from.length, sizeof *entries);
  if (!entries) return WICK_OUT_OF_MEMORY;

  const wick_keyed_lane_t lane = {entries, from.length, in->dtype, (size_t)pick.k};
  const uint64_t flip = pick.descending ? UINT64_MAX : 0;
  const size_t bytes = wick_dtype_bytes(in->dtype);
  const char* in_data = wick_tensor_data(in);
  char* value_data = wick_tensor_data(values);
  int64_t* index_data = wick_tensor_data(indices);
  for (size_t l = 0; l < wick_lane_count(to); l++) {
    const char* source = in_data + wick_lane_start(from, l) * bytes;
    for (size_t i = 0; i < from.length; i++) {
      entries[i] = (wick_entry_t){wick_key(lane.dtype, source, i * from.inner) ^ flip, i};
    }
    pick.picker(&lane);
    for (size_t i = 0, at = wick_lane_start(to, l); i < to.length; i++, at += to.inner) {
      index_data[at] = (int64_t)entries[i].index;
      memcpy(value_data + at * bytes, source + entries[i].index * from.inner * bytes, bytes);
    }
  }
  return WICK_OK;
}
