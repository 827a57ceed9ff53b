#include "shim/core/dtype.h"

typedef struct {
  const char* name;
  uint8_t bytes;
  uint8_t kind;
} description_t;

#define DESCRIBE(name, code, bytes, kind) [code] = {#name, bytes, WICK_KIND_##kind},
static const description_t descriptions[] = {WICK_DTYPES(DESCRIBE)};

static description_t describe(wick_dtype_t dtype) {
  const size_t count = sizeof descriptions / sizeof *descriptions;
  if ((size_t)dtype < count && descriptions[dtype].name) return descriptions[dtype];
  return (description_t){"unknown", 0, WICK_KIND_UNKNOWN};
}

const char* wick_dtype_name(wick_dtype_t dtype) { return describe(dtype).name; }

size_t wick_dtype_bytes(wick_dtype_t dtype) { return describe(dtype).bytes; }

wick_kind_t wick_dtype_kind(wick_dtype_t dtype) { return (wick_kind_t)describe(dtype).kind; }

size_t wick_dtype_alignment(wick_dtype_t dtype) {
  return wick_dtype_bytes(dtype) / (wick_dtype_kind(dtype) == WICK_KIND_COMPLEX ? 2 : 1);
}
