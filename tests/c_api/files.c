#include "tests/c_api/files.h"

#include <string.h>

static void read_bytes(FILE* file, void* target, size_t bytes) {
  REQUIRE(fread(target, 1, bytes, file) == bytes);
}

static int64_t read_word(FILE* file) {
  int64_t word = 0;
  read_bytes(file, &word, sizeof word);
  return word;
}

static void write_word(FILE* file, int64_t word) {
  REQUIRE(fwrite(&word, sizeof word, 1, file) == 1);
}

static size_t bytes_of(const wick_tensor_t* tensor) {
  return (size_t)wick_tensor_numel(tensor) * wick_dtype_bytes(wick_tensor_dtype(tensor));
}

buffer_t read_file(const char* path) {
  FILE* file = fopen(path, "rb");
  REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
  buffer_t buffer = {.bytes = (size_t)ftell(file)};
  buffer.data = malloc(buffer.bytes);
  REQUIRE(fseek(file, 0, SEEK_SET) == 0);
  read_bytes(file, buffer.data, buffer.bytes);
  REQUIRE(fclose(file) == 0);
  return buffer;
}

tensors_t read_tensors(const char* path) {
  FILE* file = fopen(path, "rb");
  REQUIRE(file != NULL);
  tensors_t read = {.count = (size_t)read_word(file)};
  REQUIRE(read.count <= MAX_TENSORS);
  for (size_t i = 0; i < read.count; i++) {
    const wick_dtype_t dtype = (wick_dtype_t)read_word(file);
    const int rank = (int)read_word(file);
    int64_t sizes[8];
    REQUIRE(rank <= 8);
    size_t bytes = wick_dtype_bytes(dtype);
    for (int d = 0; d < rank; d++) {
      sizes[d] = read_word(file);
      bytes *= (size_t)sizes[d];
    }
    read.memory[i] = malloc(bytes);
    read_bytes(file, read.memory[i], bytes);
    REQUIRE(!wick_tensor_wrap(read.memory[i], bytes, dtype, sizes, NULL, rank, &read.tensors[i]));
  }
  REQUIRE(fclose(file) == 0);
  return read;
}

void write_tensors(const char* path, const tensors_t* tensors) {
  FILE* file = fopen(path, "wb");
  REQUIRE(file != NULL);
  write_word(file, (int64_t)tensors->count);
  for (size_t i = 0; i < tensors->count; i++) {
    const wick_tensor_t* tensor = tensors->tensors[i];
    write_word(file, wick_tensor_dtype(tensor));
    write_word(file, wick_tensor_rank(tensor));
    for (int d = 0; d < wick_tensor_rank(tensor); d++)
      write_word(file, wick_tensor_sizes(tensor)[d]);
    REQUIRE(fwrite(wick_tensor_data(tensor), 1, bytes_of(tensor), file) == bytes_of(tensor));
  }
  REQUIRE(fclose(file) == 0);
}

bool same_tensors(const tensors_t* a, const tensors_t* b) {
  bool same = a->count == b->count;
  for (size_t i = 0; same && i < a->count; i++) {
    const size_t bytes = bytes_of(a->tensors[i]);
    same = bytes == bytes_of(b->tensors[i]) &&
           memcmp(wick_tensor_data(a->tensors[i]), wick_tensor_data(b->tensors[i]), bytes) == 0;
  }
  return same;
}

void release_tensors(tensors_t* tensors) {
  for (size_t i = 0; i < tensors->count; i++) {
    wick_tensor_release(tensors->tensors[i]);
    free(tensors->memory[i]);
  }
  *tensors = (tensors_t){0};
}

wick_status_t run(wick_model_t* model, const tensors_t* inputs, tensors_t* out_outputs) {
  *out_outputs = (tensors_t){.count = wick_program_output_count(MODEL_PROGRAM())};
  REQUIRE(out_outputs->count <= MAX_TENSORS);
  return wick_model_run(model, inputs->tensors, inputs->count, out_outputs->tensors,
                        out_outputs->count, NULL);
}
