// The entry points for wick_operators.def. Each checks its arguments' form, calls the operator, and
// hands over the results only if all went well.

#include "shim/ops/aten.h"
#include "wick_shim.h"

static inline const wick_tensor_t* defined(const wick_tensor_t* tensor) {
  return tensor && tensor->storage ? tensor : NULL;
}

static wick_status_t check_optional(const char* op, const char* name, const wick_tensor_t* tensor) {
  return defined(tensor) ? wick_tensor_check(op, name, tensor) : WICK_OK;
}

static wick_status_t check_list(const char* op, const char* name, const void* values,
                                int64_t count) {
  WICK_REQUIRE(count == 0 || (count > 0 && values), "%s: %s is NULL or has a negative count", op,
               name);
  return WICK_OK;
}

__attribute__((unused)) static wick_status_t check_tensors(const char* op, const char* name,
                                                           const AtenTensorHandle* tensors,
                                                           int64_t count) {
  WICK_TRY(check_list(op, name, tensors, count));
  for (int64_t i = 0; i < count; i++) WICK_TRY(wick_tensor_check(op, name, tensors[i]));
  return WICK_OK;
}

__attribute__((unused)) static wick_status_t check_optional_tensors(
    const char* op, const char* name, const AtenTensorHandle** tensors, int64_t count) {
  WICK_TRY(check_list(op, name, tensors, count));
  for (int64_t i = 0; i < count; i++) {
    if (tensors[i]) WICK_TRY(check_optional(op, name, *tensors[i]));
  }
  return WICK_OK;
}

enum { MAX_RESULTS = 8 };

typedef struct {
  int count;
  wick_tensor_t* made[MAX_RESULTS];
  AtenTensorHandle* wanted[MAX_RESULTS];
} results_t;

static wick_tensor_t** hold(results_t* results, AtenTensorHandle* wanted) {
  results->wanted[results->count] = wanted;
  return &results->made[results->count++];
}

static wick_status_t hand_over(const results_t* results, wick_status_t status) {
  for (int i = 0; i < results->count; i++) {
    if (status == WICK_OK && results->wanted[i]) {
      *results->wanted[i] = results->made[i];
    } else {
      wick_tensor_release(results->made[i]);
    }
  }
  return status;
}

static wick_status_t clear(AtenTensorHandle* result) {
  if (result) *result = NULL;
  return WICK_OK;
}

// Each gives a status. All of them run, so that every result is cleared.
#define CHECK_TENSOR(name) wick_tensor_check(op, #name, name)
#define CHECK_MUTABLE(name) wick_tensor_check(op, #name, name)
#define CHECK_OPTIONAL_TENSOR(name) check_optional(op, #name, (name) ? *(name) : NULL)
#define CHECK_NULLABLE_TENSOR(name) check_optional(op, #name, name)
#define CHECK_TENSORS(name) check_tensors(op, #name, name, name##_count)
#define CHECK_OPTIONAL_TENSORS(name) check_optional_tensors(op, #name, name, name##_count)
#define CHECK_INT(name) WICK_OK
#define CHECK_BOOL(name) WICK_OK
#define CHECK_CODE(name) WICK_OK
#define CHECK_REAL(name) WICK_OK
#define CHECK_FLOAT(name) WICK_OK
#define CHECK_TEXT(name) check_list(op, #name, name, 1)
#define CHECK_INTS(name) check_list(op, #name, name, name##_count)
#define CHECK_OPTIONAL_INT(name) WICK_OK
#define CHECK_OPTIONAL_BOOL(name) WICK_OK
#define CHECK_OPTIONAL_CODE(name) WICK_OK
#define CHECK_OPTIONAL_REAL(name) WICK_OK
#define CHECK_OPTIONAL_TEXT(name) WICK_OK
#define CHECK_OPTIONAL_INTS(name) ((name) ? check_list(op, #name, *(name), name##_count) : WICK_OK)
#define CHECK_OPTIONAL_REALS(name) ((name) ? check_list(op, #name, *(name), name##_count) : WICK_OK)
#define CHECK_OPTIONAL_DEVICE(name) ((void)name##_index, WICK_OK)
#define CHECK_OPTIONAL_GENERATOR(name) WICK_OK
#define CHECK_RESULT(name) clear(name)
#define CHECK_INT_RESULT(name) WICK_OK

#define PASS_TENSOR(name) (name)
#define PASS_MUTABLE(name) (name)
#define PASS_OPTIONAL_TENSOR(name) defined((name) ? *(name) : NULL)
#define PASS_NULLABLE_TENSOR(name) defined(name)
#define PASS_TENSORS(name) ((wick_tensors_t){name, name##_count})
#define PASS_OPTIONAL_TENSORS(name) \
  ((wick_optional_tensors_t){(wick_tensor_t* const* const*)(name), name##_count})
#define PASS_INT(name) (name)
#define PASS_BOOL(name) ((name) != 0)
#define PASS_CODE(name) (name)
#define PASS_REAL(name) (name)
#define PASS_FLOAT(name) (name)
#define PASS_TEXT(name) (name)
#define PASS_INTS(name) ((wick_ints_t){name, name##_count})
#define PASS_OPTIONAL_INT(name) (name)
#define PASS_OPTIONAL_BOOL(name) (name)
#define PASS_OPTIONAL_CODE(name) (name)
#define PASS_OPTIONAL_REAL(name) (name)
#define PASS_OPTIONAL_TEXT(name) ((name) ? *(name) : NULL)
#define PASS_OPTIONAL_INTS(name) \
  ((name) ? (wick_ints_t){*(name), name##_count} : (wick_ints_t){NULL, -1})
#define PASS_OPTIONAL_REALS(name) \
  ((name) ? (wick_reals_t){*(name), name##_count} : (wick_reals_t){NULL, -1})
#define PASS_OPTIONAL_DEVICE(name) (name)
#define PASS_OPTIONAL_GENERATOR(name) ((name) ? *(name) : NULL)
#define PASS_RESULT(name) hold(&results, name)
#define PASS_INT_RESULT(name) (name)

#define OR() |  // NOLINT(bugprone-macro-parentheses)
#define WICK_OPERATOR(entry, name, ...)                                                     \
  AOTITorchError aoti_torch_##entry(WICK_EACH(WICK_ABI, WICK_COMMA, __VA_ARGS__)) {         \
    __attribute__((unused)) static const char op[] = #name;                                 \
    WICK_TRY(WICK_EACH(CHECK, OR, __VA_ARGS__));                                            \
    results_t results = {0};                                                                \
    return hand_over(&results, wick_aten_##name(WICK_EACH(PASS, WICK_COMMA, __VA_ARGS__))); \
  }
#include "wick_operators.def"
