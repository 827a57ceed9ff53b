// Makes weights from a file that arrives in pieces, as on the web. Each weight is packed as soon
// as it is whole and its original is dropped, so the file is never in memory all at once.

#ifndef WICK_SHIM_MODEL_LOADER_H_
#define WICK_SHIM_MODEL_LOADER_H_

#include "wick.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wick_loader wick_loader_t;

wick_status_t wick_loader_create(const wick_program_t* program, wick_loader_t** out_loader);

// Takes the file's next bytes, in pieces of any length. Once it fails, all later calls do.
wick_status_t wick_loader_write(wick_loader_t* loader, const void* data, size_t data_bytes);

// Gives weights that own all their memory, or fails if the file was cut off. Destroy the loader
// afterwards in either case.
wick_status_t wick_loader_finish(wick_loader_t* loader, wick_weights_t** out_weights);

void wick_loader_destroy(wick_loader_t* loader);

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_MODEL_LOADER_H_
