#include "backends/aten_lite/floats.h"
#include "backends/aten_lite/layers/layers.h"
#include "shim/ops/aten.h"
#include "shim/ops/checks.h"

static const char op[] = "ctc_loss";

// Targets are a padded row for each entry, or all the entries' labels in one vector.
static wick_status_t check_lengths(const wick_tensor_t* log_probs, const wick_tensor_t* targets,
                                   wick_ints_t steps, wick_ints_t lengths, int64_t* out_longest) {
  const int64_t batch = log_probs->sizes[1];
  WICK_REQUIRE(steps.count == batch && lengths.count == batch,
               "%s: %" PRId64 " input lengths and %" PRId64
               " target lengths; the batch has %" PRId64,
               op, steps.count, lengths.count, batch);
  WICK_REQUIRE(targets->rank == 1 || (targets->rank == 2 && targets->sizes[0] == batch),
               "%s: targets of %s; they must be a vector, or have %" PRId64 " rows", op,
               wick_shape_text(targets).text, batch);
  int64_t room = targets->sizes[targets->rank - 1];
  *out_longest = 0;
  for (int64_t entry = 0; entry < batch; entry++) {
    const int64_t length = lengths.values[entry];
    WICK_REQUIRE(steps.values[entry] >= 0 && steps.values[entry] <= log_probs->sizes[0],
                 "%s: input length %" PRId64 "; it must be from 0 to %" PRId64, op,
                 steps.values[entry], log_probs->sizes[0]);
    WICK_REQUIRE(length >= 0 && length <= room,
                 "%s: target length %" PRId64 "; it must be from 0 to %" PRId64, op, length, room);
    if (targets->rank == 1) room -= length;
    if (length > *out_longest) *out_longest = length;
  }
  WICK_REQUIRE(targets->rank == 2 || room == 0,
               "%s: %" PRId64 " targets left over; the lengths must add up to all of them", op,
               room);
  return WICK_OK;
}

static wick_status_t check_class(const char* what, int64_t label, int64_t classes) {
  WICK_REQUIRE(label >= 0 && label < classes, "%s: %s %" PRId64 "; there are %" PRId64 " classes",
               op, what, label, classes);
  return WICK_OK;
}

static wick_status_t as_int64(const char* what, const wick_tensor_t* tensor,
                              wick_tensor_t** out_tensor) {
  WICK_REQUIRE(wick_dtype_kind(tensor->dtype) == WICK_KIND_INTEGER,
               "%s: %s of dtype %s; they must be integers", op, what,
               wick_dtype_name(tensor->dtype));
  return wick_op_dense(tensor, WICK_INT64, out_tensor);
}

wick_status_t wick_aten_ctc_loss(const wick_tensor_t* log_probs, const wick_tensor_t* targets,
                                 wick_ints_t input_lengths, wick_ints_t target_lengths,
                                 int64_t blank, bool zero_infinity, wick_tensor_t** out_losses,
                                 wick_tensor_t** out_log_alpha) {
  (void)zero_infinity;  // The public ctc_loss applies it afterwards.
  const wick_dtype_t dtype = log_probs->dtype == WICK_FLOAT64 ? WICK_FLOAT64 : WICK_FLOAT32;
  WICK_TRY(wick_check_operand(op, "log_probs", log_probs, dtype, 3));
  WICK_REQUIRE(wick_tensor_numel(log_probs) > 0, "%s: log_probs of %s; it must not be empty", op,
               wick_shape_text(log_probs).text);
  const int64_t batch = log_probs->sizes[1];
  const int64_t classes = log_probs->sizes[2];
  WICK_TRY(check_class("blank", blank, classes));
  int64_t longest = 0;
  WICK_SCOPED wick_tensor_t* labels = NULL;
  WICK_SCOPED wick_tensor_t* scores = NULL;
  WICK_TRY(check_lengths(log_probs, targets, input_lengths, target_lengths, &longest));
  WICK_TRY(as_int64("targets", targets, &labels));
  WICK_TRY(wick_op_dense(log_probs, dtype, &scores));
  WICK_TRY(wick_tensor_empty(dtype, &batch, NULL, 1, out_losses));
  WICK_TRY(wick_tensor_empty(dtype, (const int64_t[]){batch, log_probs->sizes[0], 2 * longest + 1},
                             NULL, 3, out_log_alpha));

  const int64_t* all_labels = wick_tensor_data(labels);
  for (int64_t entry = 0, first = 0; entry < batch; entry++) {
    const int64_t length = target_lengths.values[entry];
    const wick_transcript_t transcript = {entry, input_lengths.values[entry],
                                          length ? all_labels + first : NULL, length, blank};
    for (int64_t i = 0; i < length; i++)
      WICK_TRY(check_class("target", all_labels[first + i], classes));
    wick_floats_set(wick_floats(*out_losses), entry,
                    wick_lite_ctc(scores, &transcript, *out_log_alpha));
    first += targets->rank == 1 ? length : targets->sizes[1];
  }
  return WICK_OK;
}

wick_status_t wick_aten_ctc_loss_tensor(const wick_tensor_t* log_probs,
                                        const wick_tensor_t* targets,
                                        const wick_tensor_t* input_lengths,
                                        const wick_tensor_t* target_lengths, int64_t blank,
                                        bool zero_infinity, wick_tensor_t** out_losses,
                                        wick_tensor_t** out_log_alpha) {
  WICK_SCOPED wick_tensor_t* steps = NULL;
  WICK_SCOPED wick_tensor_t* lengths = NULL;
  WICK_TRY(as_int64("input lengths", input_lengths, &steps));
  WICK_TRY(as_int64("target lengths", target_lengths, &lengths));
  return wick_aten_ctc_loss(log_probs, targets,
                            (wick_ints_t){wick_tensor_data(steps), wick_tensor_numel(steps)},
                            (wick_ints_t){wick_tensor_data(lengths), wick_tensor_numel(lengths)},
                            blank, zero_infinity, out_losses, out_log_alpha);
}
