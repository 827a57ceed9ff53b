#include "backends/aten_lite/sorting/arrange.h"

// Quicksort leaves runs this short to insertion.
enum { SHORT_SORT = 16, SHORT_SPLIT = 3 };

static void swap(wick_entry_t* a, wick_entry_t* b) {
  const wick_entry_t held = *a;
  *a = *b;
  *b = held;
}

static void order_pair(wick_entry_t* low, wick_entry_t* high) {
  if (high->key < low->key) swap(low, high);
}

static void insertion_sort(wick_entry_t* entries, size_t count) {
  for (size_t i = 1; i < count; i++) {
    const wick_entry_t moving = entries[i];
    size_t hole = i;
    for (; hole > 0 && moving.key < entries[hole - 1].key; hole--)
      entries[hole] = entries[hole - 1];
    entries[hole] = moving;
  }
}

// Puts `entry` in the place of heap[root]. The hole sinks to a leaf, and the entry rises from
// there.
static void replace_in_heap(wick_entry_t* heap, size_t count, size_t root, wick_entry_t entry) {
  size_t hole = root;
  for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
    if (child + 1 < count && heap[child + 1].key >= heap[child].key) child++;
    heap[hole] = heap[child];
    hole = child;
  }
  for (; hole > root && heap[(hole - 1) / 2].key < entry.key; hole = (hole - 1) / 2) {
    heap[hole] = heap[(hole - 1) / 2];
  }
  heap[hole] = entry;
}

// Swaps the heap's greatest entry with one outside it.
static void exchange_top(wick_entry_t* heap, size_t count, wick_entry_t* outside) {
  const wick_entry_t incoming = *outside;
  *outside = heap[0];
  replace_in_heap(heap, count, 0, incoming);
}

void wick_sort_least_entries(wick_entry_t* entries, size_t count, size_t wanted) {
  if (wanted == 0) return;
  for (size_t i = wanted / 2; i-- > 0;) replace_in_heap(entries, wanted, i, entries[i]);
  for (size_t i = wanted; i < count; i++) {
    if (entries[i].key < entries[0].key) exchange_top(entries, wanted, &entries[i]);
  }
  for (size_t last = wanted - 1; last > 0; last--) exchange_top(entries, last, &entries[last]);
}

// How many partitions may nest before the pivots count as bad and a heap takes over.
static int depth_budget(size_t count) {
  int budget = 0;
  for (; count > 1; count /= 2) budget += 2;
  return budget;
}

static wick_entry_t* median_of(wick_entry_t* a, wick_entry_t* b, wick_entry_t* c) {
  if (a->key < b->key) return b->key < c->key ? b : a->key < c->key ? c : a;
  return a->key < c->key ? a : b->key < c->key ? c : b;
}

// Returns a cut with no key before it greater than any key from it on. The median's two neighbours
// keep both scans in bounds.
static size_t partition(wick_entry_t* entries, size_t count) {
  swap(entries, median_of(&entries[1], &entries[count / 2], &entries[count - 1]));
  const uint64_t pivot = entries[0].key;
  for (size_t low = 1, high = count - 1;; low++, high--) {
    while (entries[low].key < pivot) low++;
    while (pivot < entries[high].key) high--;
    if (low >= high) return low;
    swap(&entries[low], &entries[high]);
  }
}

static void quicksort(wick_entry_t* entries, size_t count, int budget) {
  for (; count > SHORT_SORT && budget > 0; budget--) {
    const size_t cut = partition(entries, count);
    quicksort(entries + cut, count - cut, budget - 1);
    count = cut;
  }
  if (count > SHORT_SORT) {
    wick_sort_least_entries(entries, count, count);
  } else {
    insertion_sort(entries, count);
  }
}

void wick_sort_entries(wick_entry_t* entries, size_t count) {
  quicksort(entries, count, depth_budget(count));
}

void wick_sort_entries_stably(wick_entry_t* entries, size_t count) {
  wick_sort_entries(entries, count);
  // Each run of equal keys is sorted again, with its indices standing in as keys.
  for (size_t first = 0, end = 0; first < count; first = end) {
    const uint64_t key = entries[first].key;
    for (; end < count && entries[end].key == key; end++) entries[end].key = entries[end].index;
    wick_sort_entries(entries + first, end - first);
    for (size_t i = first; i < end; i++) entries[i].key = key;
  }
}

void wick_split_entries(wick_entry_t* entries, size_t count, size_t place) {
  for (int budget = depth_budget(count); count > SHORT_SPLIT && budget > 0; budget--) {
    const size_t cut = partition(entries, count);
    if (place < cut) {
      count = cut;
    } else {
      entries += cut;
      count -= cut;
      place -= cut;
    }
  }
  if (count > SHORT_SPLIT) {
    wick_sort_least_entries(entries, count, place + 1);
  } else {
    insertion_sort(entries, count);
  }
}

void wick_select_entry(wick_entry_t* entries, size_t count, size_t place) {
  size_t first = 0;
  size_t end = count;
  for (int budget = 2 * depth_budget(count); end - first > 2 && budget > 0; budget--) {
    // The median of three goes first, and the other two bound the scans.
    size_t low = first + 1;
    size_t high = end - 1;
    swap(&entries[low], &entries[first + (high - first) / 2]);
    order_pair(&entries[low], &entries[high]);
    order_pair(&entries[first], &entries[high]);
    order_pair(&entries[low], &entries[first]);
    const uint64_t pivot = entries[first].key;
    for (;;) {
      for (low++; entries[low].key < pivot;) low++;
      for (high--; pivot < entries[high].key;) high--;
      if (high < low) break;
      swap(&entries[low], &entries[high]);
    }
    swap(&entries[first], &entries[high]);
    // What lies from `high` up to `low` equals the pivot and is in its place.
    if (high <= place && place < low) return;
    if (place < high) {
      end = high;
    } else {
      first = low;
    }
  }
  wick_sort_entries(entries + first, end - first);
}
