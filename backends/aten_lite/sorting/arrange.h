// Sorting and selection in place, by rising key, in O(n log n) at worst.
//
// PyTorch promises no order among equal keys unless a sort is stable, but models come to depend on
// the order that they get. These make the same choices of pivot as PyTorch's Linux builds, so ties
// fall the same way.

#ifndef WICK_BACKENDS_ATEN_LITE_SORTING_ARRANGE_H_
#define WICK_BACKENDS_ATEN_LITE_SORTING_ARRANGE_H_

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t key;
  size_t index;
} wick_entry_t;

void wick_sort_entries(wick_entry_t* entries, size_t count);
// Equal keys end up by rising index.
void wick_sort_entries_stably(wick_entry_t* entries, size_t count);
// Brings the `wanted` least entries to the front, sorted. It suits a few out of many.
void wick_sort_least_entries(wick_entry_t* entries, size_t count, size_t wanted);

// Both put at `place` the entry that sorting would, with no greater key before it and no lesser
// one after. They differ in ties: the first is topk's way and the second is kthvalue's.
void wick_split_entries(wick_entry_t* entries, size_t count, size_t place);
void wick_select_entry(wick_entry_t* entries, size_t count, size_t place);

#endif  // WICK_BACKENDS_ATEN_LITE_SORTING_ARRANGE_H_
