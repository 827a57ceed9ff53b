// JavaScript cannot make a function pointer, so it asks for this one to put in `on_step`.
#ifdef __EMSCRIPTEN__

#include <stdint.h>

typedef void on_step_t(void* context, int32_t step);

__attribute__((import_module("wick"), import_name("on_step"))) on_step_t wick_imported_on_step;

on_step_t* wick_step_import(void) { return wick_imported_on_step; }

#endif
