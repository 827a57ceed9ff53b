// Usage: stress_model failures|limit|soak|threads WEIGHTS INPUTS...
// Every run must give the very bytes that a new instance gives for those inputs. Each mode prints
// one count, which shows that it did its work.

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/c_api/files.h"

enum { MAX_TRIALS = 16, THREADS = 4, RUNS_PER_THREAD = 50, SOAK_RUNS = 10000 };

static buffer_t file;
static size_t trial_count;
static tensors_t inputs[MAX_TRIALS];
static tensors_t expected[MAX_TRIALS];

static atomic_size_t held_bytes;
static atomic_long requests;
static long refused_request = -1;

static void* allocate(void* context, size_t bytes, size_t alignment) {
  (void)context;
  if (requests++ == refused_request) return NULL;
  held_bytes += bytes;
  return aligned_alloc(alignment, bytes);
}

static void release(void* context, void* pointer, size_t bytes) {
  (void)context;
  held_bytes -= bytes;
  free(pointer);
}

static wick_status_t run_trial(wick_model_t* model, size_t trial) {
  REQUIRE(wick_model_reset(model) == WICK_OK);
  tensors_t outputs;
  const wick_status_t status = run(model, &inputs[trial % trial_count], &outputs);
  REQUIRE(status != WICK_OK || same_tensors(&outputs, &expected[trial % trial_count]));
  release_tensors(&outputs);
  return status;
}

static wick_status_t load(wick_weights_t** out_weights, wick_model_t** out_model) {
  const wick_status_t status =
      wick_weights_create(MODEL_PROGRAM(), file.data, file.bytes, out_weights);
  return status == WICK_OK ? wick_model_create(*out_weights, NULL, out_model) : status;
}

// Refuses each allocation in turn, through the load and a run.
static long fail_each_allocation(void) {
  const size_t before = held_bytes;
  long failures = 0;
  bool met = true;
  for (long turn = 0; met; turn++) {
    requests = 0;
    refused_request = turn;
    wick_weights_t* weights = NULL;
    wick_model_t* model = NULL;
    wick_status_t status = load(&weights, &model);
    if (status == WICK_OK) status = run_trial(model, 0);
    met = requests > turn;
    refused_request = -1;
    // The last request only grows the scratch for later runs, so the run can do without it.
    REQUIRE(status == WICK_OUT_OF_MEMORY || (status == WICK_OK && requests <= turn + 1));
    REQUIRE(status == WICK_OK || strstr(wick_last_error(), "out of memory"));
    failures += status != WICK_OK;
    if (model) REQUIRE(run_trial(model, 0) == WICK_OK);
    wick_model_destroy(model);
    wick_weights_destroy(weights);
    REQUIRE(held_bytes == before);
  }
  return failures;
}

// Gives how many runs the limit refused. The first trial fits under it.
static long meet_the_limit(wick_model_t* model) {
  long refusals = 0;
  for (size_t trial = 1; trial < trial_count; trial++) {
    const wick_status_t status = run(model, &inputs[trial], &expected[trial]);
    REQUIRE(status == WICK_OK ||
            (status == WICK_OUT_OF_MEMORY && strstr(wick_last_error(), "limit")));
    refusals += status != WICK_OK;
    REQUIRE(run_trial(model, 0) == WICK_OK);
  }
  return refusals;
}

// Once it has seen each shape, memory stays level, and a run asks only for its outputs.
static long soak(wick_model_t* model) {
  for (size_t trial = 0; trial < trial_count; trial++) REQUIRE(run_trial(model, trial) == WICK_OK);
  const size_t level = held_bytes;
  const long per_tensor = 3;  // The handle, the storage and the data.
  long runs = 0;
  for (size_t trial = 0; runs < SOAK_RUNS; runs++, trial = (trial * 31 + 7) % 1009) {
    requests = 0;
    REQUIRE(run_trial(model, trial) == WICK_OK);
    REQUIRE(held_bytes == level && requests == per_tensor * (long)expected[0].count);
  }
  return runs;
}

static void* run_own_instance(void* weights) {
  wick_model_t* model = NULL;
  REQUIRE(wick_model_create(weights, NULL, &model) == WICK_OK);
  for (size_t trial = 0; trial < RUNS_PER_THREAD; trial++) {
    REQUIRE(run_trial(model, trial) == WICK_OK);
    // Errors belong to one thread too.
    REQUIRE(wick_model_run(model, NULL, 0, NULL, 0, NULL) == WICK_INVALID_ARGUMENT);
  }
  wick_model_destroy(model);
  return NULL;
}

static long share_weights(wick_weights_t* weights) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    REQUIRE(!pthread_create(&threads[i], NULL, run_own_instance, weights));
  for (int i = 0; i < THREADS; i++) REQUIRE(!pthread_join(threads[i], NULL));
  return (long)THREADS * RUNS_PER_THREAD;
}

int main(int argc, char** argv) {
  REQUIRE(argc > 3 && argc - 3 <= MAX_TRIALS);
  const char* mode = argv[1];
  const bool limited = strcmp(mode, "limit") == 0;
  file = read_file(argv[2]);
  const size_t limit_bytes = limited ? (size_t)1 << 20 : 0;
  const wick_allocator_t allocator = {sizeof allocator, allocate, release, NULL, limit_bytes};
  REQUIRE(wick_set_allocator(&allocator) == WICK_OK);

  wick_weights_t* weights = NULL;
  wick_model_t* model = NULL;
  REQUIRE(load(&weights, &model) == WICK_OK);
  trial_count = (size_t)argc - 3;
  for (size_t trial = 0; trial < trial_count; trial++) {
    inputs[trial] = read_tensors(argv[trial + 3]);
    if (limited && trial > 0) continue;
    wick_model_t* fresh = NULL;
    REQUIRE(wick_model_create(weights, NULL, &fresh) == WICK_OK);
    REQUIRE(run(fresh, &inputs[trial], &expected[trial]) == WICK_OK);
    write_tensors(argv[trial + 3], &expected[trial]);
    wick_model_destroy(fresh);
  }

  if (strcmp(mode, "failures") == 0) printf("%ld\n", fail_each_allocation());
  if (strcmp(mode, "soak") == 0) printf("%ld\n", soak(model));
  if (strcmp(mode, "threads") == 0) printf("%ld\n", share_weights(weights));
  if (limited) printf("%ld\n", meet_the_limit(model));

  for (size_t trial = 0; trial < trial_count; trial++) {
    release_tensors(&inputs[trial]);
    release_tensors(&expected[trial]);
  }
  wick_model_destroy(model);
  wick_weights_destroy(weights);
  free(file.data);
  REQUIRE(held_bytes == 0);
  return 0;
}
