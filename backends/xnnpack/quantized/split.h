// Cuts a layer's output into tasks. Each is some pixels by some panels of channels, whose weights
// stay in the second-level cache while the pixels pass by.

#ifndef WICK_BACKENDS_XNNPACK_QUANTIZED_SPLIT_H_
#define WICK_BACKENDS_XNNPACK_QUANTIZED_SPLIT_H_

#include "backends/xnnpack/quantized/lanes.h"

enum { TASK_PIXELS = 48, TASK_WEIGHT_BYTES = 96 * 1024 };

typedef struct {
  size_t count;
  size_t pixels;
  size_t outputs;
  size_t task_columns;
} tasks_t;

typedef struct {
  size_t first;
  size_t end;
  size_t column;
  size_t end_column;
  int64_t at[WICK_AXES + 1];  // Where `first` is.
} task_t;

static inline tasks_t plan_tasks(const int64_t* sizes, size_t panel, size_t panel_bytes) {
  tasks_t tasks = {.pixels = (size_t)(sizes[0] * sizes[1] * sizes[2] * sizes[3]),
                   .outputs = (size_t)sizes[WICK_AXES + 1]};
  const size_t pixel_tasks = divide_up(tasks.pixels, TASK_PIXELS);
  const size_t panels = divide_up(tasks.outputs, panel);
  const size_t threads = wick_thread_count();
  const size_t for_cache = divide_up(panels, divide_up(TASK_WEIGHT_BYTES, panel_bytes));
  const size_t for_threads = threads > 1 ? divide_up(8 * threads, pixel_tasks) : 1;
  const size_t columns =
      divide_up(panels, for_cache > for_threads ? for_cache : for_threads) * panel;
  // Whole cache lines, and whole vectors for the epilogue.
  tasks.task_columns = divide_up(columns, 32) * 32;
  tasks.count = pixel_tasks * divide_up(tasks.outputs, tasks.task_columns);
  return tasks;
}

static inline task_t find_task(const tasks_t* tasks, size_t index, const int64_t* sizes) {
  const size_t pixel_tasks = divide_up(tasks->pixels, TASK_PIXELS);
  task_t task = {.first = index % pixel_tasks * TASK_PIXELS,
                 .column = index / pixel_tasks * tasks->task_columns};
  task.end = smaller(task.first + TASK_PIXELS, tasks->pixels);
  task.end_column = smaller(task.column + tasks->task_columns, tasks->outputs);
  task.at[0] = (int64_t)task.first;
  for (int d = WICK_AXES; d > 0; d--) {
    task.at[d] = task.at[0] % sizes[d];
    task.at[0] /= sizes[d];
  }
  return task;
}

#endif  // WICK_BACKENDS_XNNPACK_QUANTIZED_SPLIT_H_
