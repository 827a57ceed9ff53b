// Declares wick_aten_NAME for each operator in wick_operators.def.
//
// By the time one is called, its tensors are known to be defined and strided, and its results are
// NULL. It need not clean its results up when it fails. Results may have any strides: Wick's
// generated code copies one that is not laid out as Inductor expects.

#ifndef WICK_SHIM_OPS_ATEN_H_
#define WICK_SHIM_OPS_ATEN_H_

#include "shim/ops/ops.h"
#include "wick_operator_kinds.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  wick_tensor_t* const* values;
  int64_t count;
} wick_tensors_t;

typedef struct {
  wick_tensor_t* const* const* values;
  int64_t count;
} wick_optional_tensors_t;

// NULL where the list holds None.
static inline const wick_tensor_t* wick_optional_at(wick_optional_tensors_t list, int64_t index) {
  const wick_tensor_t* tensor = list.values[index] ? *list.values[index] : NULL;
  return tensor && tensor->storage ? tensor : NULL;
}

typedef struct {
  const double* values;
  int64_t count;
} wick_reals_t;

// An optional list that is absent has a count of -1. Other optional arguments are then NULL.
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations.
#define WICK_OP_TENSOR(name) const wick_tensor_t* name
#define WICK_OP_MUTABLE(name) wick_tensor_t* name
#define WICK_OP_OPTIONAL_TENSOR(name) const wick_tensor_t* name
#define WICK_OP_NULLABLE_TENSOR(name) const wick_tensor_t* name
#define WICK_OP_TENSORS(name) wick_tensors_t name
#define WICK_OP_OPTIONAL_TENSORS(name) wick_optional_tensors_t name
#define WICK_OP_INT(name) int64_t name
#define WICK_OP_BOOL(name) bool name
#define WICK_OP_CODE(name) int32_t name
#define WICK_OP_REAL(name) double name
#define WICK_OP_FLOAT(name) double name
#define WICK_OP_TEXT(name) const char* name
#define WICK_OP_INTS(name) wick_ints_t name
#define WICK_OP_OPTIONAL_INT(name) const int64_t* name
#define WICK_OP_OPTIONAL_BOOL(name) const int32_t* name
#define WICK_OP_OPTIONAL_CODE(name) const int32_t* name
#define WICK_OP_OPTIONAL_REAL(name) const double* name
#define WICK_OP_OPTIONAL_TEXT(name) const char* name
#define WICK_OP_OPTIONAL_INTS(name) wick_ints_t name
#define WICK_OP_OPTIONAL_REALS(name) wick_reals_t name
#define WICK_OP_OPTIONAL_DEVICE(name) const int32_t* name
#define WICK_OP_OPTIONAL_GENERATOR(name) const void* name
#define WICK_OP_RESULT(name) wick_tensor_t** name
#define WICK_OP_INT_RESULT(name) int64_t* name
// NOLINTEND(bugprone-macro-parentheses)

#define WICK_OPERATOR(entry, op, ...) \
  wick_status_t wick_aten_##op(WICK_EACH(WICK_OP, WICK_COMMA, __VA_ARGS__));
#include "wick_operators.def"
#undef WICK_OPERATOR

#ifdef __cplusplus
}
#endif

#endif  // WICK_SHIM_OPS_ATEN_H_
