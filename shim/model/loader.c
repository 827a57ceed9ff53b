#include "shim/model/loader.h"

#include <string.h>

#include "shim/core/allocator.h"
#include "shim/model/weights.h"

struct wick_loader {
  wick_weights_t* weights;  // NULL once it has failed or finished.
  uint64_t position;        // In the file.
  wick_tensor_t* filling;   // The next stored tensor, once its first byte is due.
};

void wick_loader_destroy(wick_loader_t* loader) {
  if (!loader) return;
  wick_tensor_release(loader->filling);
  wick_weights_destroy(loader->weights);
  wick_deallocate(loader, sizeof *loader);
}

wick_status_t wick_loader_create(const wick_program_t* program, wick_loader_t** out_loader) {
  *out_loader = wick_allocate_zeroed(sizeof **out_loader);
  if (!*out_loader) return WICK_OUT_OF_MEMORY;
  const wick_status_t status = wick_weights_begin(program, &(*out_loader)->weights);
  if (status != WICK_OK) {
    wick_loader_destroy(*out_loader);
    *out_loader = NULL;
  }
  return status;
}

// Whether the next stored tensor is a large weight that is only ever packed, and only once.
static bool is_worth_packing_in_place(const wick_weights_t* weights) {
  const wick_program_t* program = weights->program;
  const int32_t index = (int32_t)weights->stored_count;
  const wick_stored_t* stored = &program->stored[index];
  if (stored->uses != 1 || stored->dtype != WICK_FLOAT32 || stored->rank < 2) return false;
  // With few outputs, the room for their padding might be wasted.
  if (stored->bytes < 1 << 14 || (stored->sizes[0] % 32 && stored->sizes[0] < 512)) return false;
  for (size_t i = weights->ready; i < program->constant_count; i++) {
    const wick_constant_t* constant = &program->constants[i];
    if (constant->stored == index) return constant->pack != NULL;
  }
  return false;
}

static wick_status_t make_room(const wick_weights_t* weights, wick_tensor_t** out_tensor) {
  const wick_stored_t* stored = &weights->program->stored[weights->stored_count];
  return is_worth_packing_in_place(weights)
             ? wick_tensor_empty_spent(stored->sizes, stored->rank, out_tensor)
             : wick_tensor_empty(stored->dtype, stored->sizes, NULL, stored->rank, out_tensor);
}

static wick_status_t take_piece(wick_loader_t* loader, const void* data, size_t data_bytes) {
  wick_weights_t* weights = loader->weights;
  const wick_program_t* program = weights->program;
  const uint64_t start = loader->position;
  const uint64_t end = start + data_bytes;
  WICK_TRY(wick_weights_check_start(program, start, data, data_bytes));
  if (end > program->file_bytes) return wick_weights_check_length(program, end);
  loader->position = end;

  while (weights->stored_count < program->stored_count) {
    const wick_stored_t* stored = &program->stored[weights->stored_count];
    if (stored->offset > end) break;
    if (!loader->filling) WICK_TRY(make_room(weights, &loader->filling));
    const uint64_t stored_end = stored->offset + stored->bytes;
    const uint64_t from = start > stored->offset ? start : stored->offset;
    const uint64_t to = end < stored_end ? end : stored_end;
    if (from < to) {
      memcpy((char*)wick_tensor_data(loader->filling) + (from - stored->offset),
             (const char*)data + (from - start), (size_t)(to - from));
    }
    if (to < stored_end) break;
    WICK_TRY(wick_weights_add(weights, wick_move(&loader->filling)));
  }
  return WICK_OK;
}

static wick_status_t check_open(const wick_loader_t* loader) {
  WICK_REQUIRE(loader->weights, "weights: the loader has failed or finished; make a new one");
  return WICK_OK;
}

wick_status_t wick_loader_write(wick_loader_t* loader, const void* data, size_t data_bytes) {
  WICK_TRY(check_open(loader));
  const wick_status_t status = take_piece(loader, data, data_bytes);
  if (status != WICK_OK) {
    wick_weights_destroy(loader->weights);
    loader->weights = NULL;
  }
  return status;
}

wick_status_t wick_loader_finish(wick_loader_t* loader, wick_weights_t** out_weights) {
  *out_weights = NULL;
  WICK_TRY(check_open(loader));
  WICK_TRY(wick_weights_check_length(loader->weights->program, loader->position));
  *out_weights = loader->weights;
  loader->weights = NULL;
  return WICK_OK;
}

static wick_status_t read_all(wick_loader_t* loader, wick_read_t* read, void* context) {
  enum { PIECE_BYTES = 1 << 17 };
  WICK_SCOPED_BLOCK char* piece = wick_block_allocate(PIECE_BYTES, 1);
  if (!piece) return WICK_OUT_OF_MEMORY;
  for (;;) {
    const int64_t bytes = read(context, piece, PIECE_BYTES);
    if (bytes == 0) return WICK_OK;
    if (bytes < 0 || bytes > PIECE_BYTES) {
      return WICK_FAIL(WICK_INVALID_WEIGHTS, "weights: reading failed after %" PRIu64 " bytes",
                       loader->position);
    }
    WICK_TRY(wick_loader_write(loader, piece, (size_t)bytes));
  }
}

wick_status_t wick_weights_read(const wick_program_t* program, wick_read_t* read, void* context,
                                wick_weights_t** out_weights) {
  WICK_REQUIRE(out_weights, "wick_weights_read: out_weights is NULL");
  *out_weights = NULL;
  WICK_REQUIRE(read, "wick_weights_read: read is NULL");
  wick_loader_t* loader = NULL;
  WICK_TRY(wick_loader_create(program, &loader));
  wick_status_t status = read_all(loader, read, context);
  if (status == WICK_OK) status = wick_loader_finish(loader, out_weights);
  wick_loader_destroy(loader);
  return status;
}
