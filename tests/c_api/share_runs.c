// Usage: share_runs WEIGHTS INPUTS...
// Holds instances with several threads to what one with a single thread does. Link it with --wrap
// for each of the three functions below. It overwrites good inputs with their outputs.

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/c_api/files.h"

enum { MOST_TRIES = 1000 };

static pthread_t main_thread;
static atomic_int failures_on_workers;
static int threads_until_refusal = -1;
static bool narrow_vectors;
static long requests;
static long refused_request = -1;
static size_t held_bytes;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
int __real_pthread_create(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
int __real_wick_run_vector_bits(void);
void __real_wick_set_error_from(const char* format, va_list arguments);

int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                          void* (*start)(void*), void* argument) {
  if (threads_until_refusal-- == 0) return EAGAIN;
  return __real_pthread_create(thread, attributes, start, argument);
}

int __wrap_wick_run_vector_bits(void) {
  return narrow_vectors ? 128 : __real_wick_run_vector_bits();
}

void __wrap_wick_set_error_from(const char* format, va_list arguments) {
  failures_on_workers += !pthread_equal(pthread_self(), main_thread);
  __real_wick_set_error_from(format, arguments);
}
// NOLINTEND(bugprone-reserved-identifier)

static void* allocate(void* context, size_t bytes, size_t alignment) {
  (void)context;
  REQUIRE(pthread_equal(pthread_self(), main_thread));
  if (requests++ == refused_request) return NULL;
  held_bytes += bytes;
  return aligned_alloc(alignment, bytes);
}

static void release(void* context, void* pointer, size_t bytes) {
  (void)context;
  held_bytes -= bytes;
  free(pointer);
}

static wick_status_t create(wick_weights_t* weights, size_t threads, wick_model_t** out_model) {
  const wick_model_options_t options = {.struct_size = sizeof options, .threads = threads};
  return wick_model_create(weights, &options, out_model);
}

static void fail_to_create(wick_weights_t* weights) {
  const size_t before = held_bytes;
  wick_model_t* model = NULL;
  REQUIRE(create(weights, 1025, &model) == WICK_INVALID_ARGUMENT);
  threads_until_refusal = 1;
  REQUIRE(create(weights, 4, &model) == WICK_OUT_OF_MEMORY && !model && held_bytes == before);
  puts(wick_last_error());
  for (refused_request = 0; !model; refused_request++) {
    requests = 0;
    const wick_status_t status = create(weights, 2, &model);
    REQUIRE(status == WICK_OK || (status == WICK_OUT_OF_MEMORY && held_bytes == before));
  }
  refused_request = -1;
  wick_model_destroy(model);
}

// The caller may take over a late worker's share, so it tries until a worker has met the fault.
static void require_refusal(wick_model_t* model, const tensors_t* inputs, const char* message) {
  failures_on_workers = 0;
  for (int tries = 0; !failures_on_workers; tries++) {
    tensors_t outputs;
    REQUIRE(tries < MOST_TRIES && run(model, inputs, &outputs) == WICK_INVALID_ARGUMENT);
    REQUIRE(strcmp(wick_last_error(), message) == 0);
  }
}

static void require_same(wick_model_t* model, const tensors_t* inputs, const tensors_t* expected) {
  for (int turn = 0; turn < 2; turn++) {
    tensors_t outputs;
    requests = 0;
    REQUIRE(run(model, inputs, &outputs) == WICK_OK && same_tensors(&outputs, expected));
    release_tensors(&outputs);
  }
  // The warm run asked only for each output's handle, storage and data.
  REQUIRE(requests == 3 * (long)expected->count);
}

static void compare(wick_model_t* const models[3], const char* path) {
  tensors_t inputs = read_tensors(path);
  tensors_t outputs;
  if (run(models[0], &inputs, &outputs) == WICK_OK) {
    for (int i = 0; i < 3; i++) require_same(models[i], &inputs, &outputs);
    release_tensors(&outputs);
    narrow_vectors = true;
    REQUIRE(run(models[1], &inputs, &outputs) == WICK_OK);
    narrow_vectors = false;
    write_tensors(path, &outputs);
    release_tensors(&outputs);
  } else {
    char message[256];
    (void)snprintf(message, sizeof message, "%s", wick_last_error());
    for (int i = 1; i < 3; i++) require_refusal(models[i], &inputs, message);
    printf("a worker met: %s\n", message);
  }
  release_tensors(&inputs);
}

int main(int argc, char** argv) {
  main_thread = pthread_self();
  const wick_allocator_t allocator = {sizeof allocator, allocate, release, NULL, 0};
  REQUIRE(wick_set_allocator(&allocator) == WICK_OK);
  const buffer_t file = read_file(argv[1]);
  wick_weights_t* weights = NULL;
  REQUIRE(wick_weights_create(MODEL_PROGRAM(), file.data, file.bytes, &weights) == WICK_OK);
  fail_to_create(weights);

  wick_model_t* models[3];
  for (size_t i = 0; i < 3; i++) REQUIRE(create(weights, i + 1, &models[i]) == WICK_OK);
  for (int i = 2; i < argc; i++) compare(models, argv[i]);
  for (size_t i = 0; i < 3; i++) wick_model_destroy(models[i]);
  wick_weights_destroy(weights);
  free(file.data);
  REQUIRE(held_bytes == 0);
  return 0;
}
