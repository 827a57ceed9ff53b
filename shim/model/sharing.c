// Shares a generated loop between the model's threads.

#include <stdatomic.h>
#include <stdio.h>

#include "shim/core/arena.h"
#include "shim/core/parallel.h"
#include "shim/core/status.h"
#include "shim/model/call.h"

// A part's cost is at least a few microseconds, which is what handing it over takes. Several parts
// for each thread let one make up for another's delay.
enum { LEAST_PART_COST = 1 << 16, PARTS_PER_THREAD = 4, VECTOR_STEPS = 64 };

typedef struct {
  wick_part_t* part;
  const void* context;
  int64_t count;
  int64_t part_steps;
  char* scratch;
  size_t scratch_bytes;
  struct failure* failure;
} loop_t;

// That of the earliest part, which is the one that a single thread would have met.
typedef struct failure {
  atomic_flag busy;
  size_t index;
  wick_status_t status;
  char message[1024];
} failure_t;

typedef struct {
  const loop_t* loop;
  size_t thread;
  int64_t begin;
} task_t;

static void run_part(const void* context) {
  const task_t* task = context;
  const loop_t* loop = task->loop;
  const int64_t left = loop->count - task->begin;
  loop->part(loop->context, loop->scratch + task->thread * loop->scratch_bytes, task->begin,
             task->begin + (left < loop->part_steps ? left : loop->part_steps));
}

static void try_part(const void* context, size_t thread, size_t index) {
  const loop_t* loop = context;
  const task_t task = {loop, thread, (int64_t)index * loop->part_steps};
  const wick_status_t status = wick_call_guarded(run_part, &task);
  if (status == WICK_OK) return;
  failure_t* failure = loop->failure;
  while (atomic_flag_test_and_set(&failure->busy)) continue;
  if (index < failure->index) {
    failure->index = index;
    failure->status = status;
    (void)snprintf(failure->message, sizeof failure->message, "%s", wick_last_error());
  }
  atomic_flag_clear(&failure->busy);
}

static int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

static void share(loop_t* loop, int64_t parts) {
  loop->part_steps = divide_up(loop->count, parts);
  // Parts of a long loop are whole vectors and cache lines.
  if (loop->part_steps > INT64_C(16) * VECTOR_STEPS) {
    loop->part_steps = divide_up(loop->part_steps, VECTOR_STEPS) * VECTOR_STEPS;
  }
  failure_t failure = {.busy = ATOMIC_FLAG_INIT, .index = SIZE_MAX};
  loop->failure = &failure;
  wick_parallel_for((size_t)divide_up(loop->count, loop->part_steps), try_part, loop);
  loop->failure = NULL;
  if (failure.status == WICK_OK) return;
  wick_set_error("%s", failure.message);
  wick_run_abandon(failure.status);
}

void wick_run_share(wick_part_t* part, const void* context, int64_t count, double step_cost,
                    uint64_t scratch_bytes) {
  if (count <= 0) return;
  const double worthwhile = (double)count * step_cost / (double)LEAST_PART_COST;
  const size_t threads = count > 1 && worthwhile >= 2 ? wick_thread_count() : 1;

  char none = 0;
  char* scratch = scratch_bytes ? wick_block_allocate(scratch_bytes, threads) : &none;
  if (!scratch) wick_run_abandon(WICK_OUT_OF_MEMORY);
  if (threads == 1) {
    part(context, scratch, 0, count);
  } else {
    // The same number for each thread, if there is work enough for all.
    const double each = worthwhile / (double)threads;
    const int64_t rounds = each < (double)PARTS_PER_THREAD ? (int64_t)each : PARTS_PER_THREAD;
    loop_t loop = {part, context, count, 0, scratch, (size_t)scratch_bytes, NULL};
    share(&loop, rounds ? rounds * (int64_t)threads : (int64_t)worthwhile);
  }
  if (scratch_bytes) wick_block_release(scratch);
}
