#include "wick_shim.h"

static _Thread_local bool disabled;

bool aoti_torch_grad_mode_is_enabled(void) { return !disabled; }

void aoti_torch_grad_mode_set_enabled(bool enabled) { disabled = !enabled; }
