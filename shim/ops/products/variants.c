// The operators that are a matrix product in another arrangement.

#include "backends/aten_lite/products/products.h"
#include "shim/core/copy.h"
#include "shim/core/view.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"
#include "shim/ops/cpu.h"

// wick_op_matmul into a new tensor.
static wick_status_t product(const char* op, int rank, const wick_tensor_t* addend,
                             const wick_tensor_t* a, const wick_tensor_t* b, double beta,
                             double alpha, wick_tensor_t** out_product) {
  WICK_TRY(wick_check_operand(op, "the first matrix", a, a->dtype, rank));
  WICK_TRY(wick_check_operand(op, "the second matrix", b, a->dtype, rank));
  wick_tensor_t shape = *a;
  shape.sizes[rank - 1] = b->sizes[rank - 1];
  WICK_TRY(wick_tensor_empty(a->dtype, shape.sizes, NULL, rank, out_product));
  return wick_op_matmul(op, rank, *out_product, addend, a, b, beta, alpha);
}

wick_status_t wick_aten_mm(const wick_tensor_t* self, const wick_tensor_t* mat2,
                           wick_tensor_t** out_tensor) {
  return product("mm", 2, NULL, self, mat2, 0.0, 1.0, out_tensor);
}

wick_status_t wick_aten_bmm(const wick_tensor_t* self, const wick_tensor_t* mat2,
                            wick_tensor_t** out_tensor) {
  return product("bmm", 3, NULL, self, mat2, 0.0, 1.0, out_tensor);
}

wick_status_t wick_aten_addmm(const wick_tensor_t* self, const wick_tensor_t* mat1,
                              const wick_tensor_t* mat2, double beta, double alpha,
                              wick_tensor_t** out_tensor) {
  return product("addmm", 2, self, mat1, mat2, beta, alpha, out_tensor);
}

wick_status_t wick_aten_baddbmm(const wick_tensor_t* self, const wick_tensor_t* batch1,
                                const wick_tensor_t* batch2, double beta, double alpha,
                                wick_tensor_t** out_tensor) {
  return product("baddbmm", 3, self, batch1, batch2, beta, alpha, out_tensor);
}

wick_status_t wick_aten_mm_plus_mm_out(wick_tensor_t* out, const wick_tensor_t* a,
                                       const wick_tensor_t* b, const wick_tensor_t* c,
                                       const wick_tensor_t* d) {
  static const char op[] = "_mm_plus_mm";
  WICK_SCOPED wick_tensor_t* first = NULL;
  WICK_TRY(product(op, 2, NULL, a, b, 0.0, 1.0, &first));
  WICK_REQUIRE(wick_tensor_same_sizes(first, out), "%s: an output of %s; the first product is %s",
               op, wick_shape_text(out).text, wick_shape_text(first).text);
  return wick_op_matmul(op, 2, out, first, c, d, 1.0, 1.0);
}

wick_status_t wick_aten_addmv(const wick_tensor_t* self, const wick_tensor_t* mat,
                              const wick_tensor_t* vec, double beta, double alpha,
                              wick_tensor_t** out_tensor) {
  static const char op[] = "addmv";
  WICK_TRY(wick_check_operand(op, "the vector", vec, mat->dtype, 1));
  WICK_REQUIRE(self->rank <= 1, "%s: an addend of rank %d; it must be 0 or 1", op, self->rank);
  const wick_tensor_t addend = wick_view_unsqueeze(self, self->rank);
  const wick_tensor_t column = wick_view_unsqueeze(vec, 1);
  WICK_SCOPED wick_tensor_t* result = NULL;
  WICK_TRY(product(op, 2, &addend, mat, &column, beta, alpha, &result));
  const wick_tensor_t vector = wick_view_select(result, 1, 0);
  return wick_tensor_alias(&vector, out_tensor);
}

// The sum of a batch's products is one product, with the batch joined to the inner dimension.
wick_status_t wick_aten_addbmm(const wick_tensor_t* self, const wick_tensor_t* batch1,
                               const wick_tensor_t* batch2, double beta, double alpha,
                               wick_tensor_t** out_tensor) {
  static const char op[] = "addbmm";
  WICK_TRY(wick_check_operand(op, "the first batch", batch1, self->dtype, 3));
  WICK_TRY(wick_check_operand(op, "the second batch", batch2, self->dtype, 3));
  WICK_REQUIRE(batch1->sizes[0] == batch2->sizes[0] && batch1->sizes[2] == batch2->sizes[1],
               "%s: sizes %s and %s cannot be multiplied", op, wick_shape_text(batch1).text,
               wick_shape_text(batch2).text);
  const wick_tensor_t by_row = wick_view_move(batch1, 0, 1);
  WICK_SCOPED wick_tensor_t* left = NULL;
  WICK_SCOPED wick_tensor_t* right = NULL;
  WICK_TRY(wick_tensor_contiguous(&by_row, &left));
  WICK_TRY(wick_tensor_contiguous(batch2, &right));
  const int64_t inner = batch2->sizes[0] * batch2->sizes[1];
  const wick_tensor_t a = wick_view_reshape(left, (const int64_t[]){batch1->sizes[1], inner}, 2);
  const wick_tensor_t b = wick_view_reshape(right, (const int64_t[]){inner, batch2->sizes[2]}, 2);
  return product(op, 2, self, &a, &b, beta, alpha, out_tensor);
}

wick_status_t wick_aten_addmm_activation(const wick_tensor_t* self, const wick_tensor_t* mat1,
                                         const wick_tensor_t* mat2, double beta, double alpha,
                                         bool use_gelu, wick_tensor_t** out_tensor) {
  static const char op[] = "_addmm_activation";
  if (use_gelu || wick_dtype_kind(self->dtype) != WICK_KIND_INTEGER) {
    WICK_TRY(wick_check_floating(op, self));
  }
  WICK_SCOPED wick_tensor_t* sum = NULL;
  WICK_SCOPED wick_tensor_t* values = NULL;
  WICK_TRY(product(op, 2, self, mat1, mat2, beta, alpha, &sum));
  WICK_REQUIRE(sum->dtype != WICK_UINT64, "%s: dtype uint64; ReLU does not take it", op);
  WICK_TRY(wick_op_dense(sum, wick_lite_compute_dtype(sum->dtype), &values));
  (use_gelu ? wick_lite_gelu : wick_lite_relu)(values);
  return wick_op_dense(values, sum->dtype, out_tensor);
}
