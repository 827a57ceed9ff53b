// A tile is a few neighbouring pixels by one vector of channels. Each input under it is loaded once
// for all the taps of a row that use it. The packed form is the biases, then each tap's weights.

#include "backends/xnnpack/depthwise.h"

#include "backends/xnnpack/epilogue.h"
#include "backends/xnnpack/image.h"
#include "backends/xnnpack/tasks.h"
#include "backends/xnnpack/vector.h"

// With as many taps, they fill the registers that WebAssembly engines offer.
enum { PIXELS = 7, MOST_TAPS = 7 };

// A table of a whole row's columns grows with its width times the kernel's, so it has a limit.
enum { MOST_COLUMNS = 1 << 14 };

wick_status_t ISA(pack_depthwise)(const wick_tensor_t* weight, const float* bias,
                                  const wick_window_t* window, wick_tensor_t** out_packed) {
  const size_t channels = (size_t)window->groups;
  const size_t taps = window_taps(window);
  WICK_TRY(wick_tensor_empty_packed(weight, (int64_t)((taps + 1) * channels), out_packed));
  const float* source = wick_tensor_data(weight);
  float* packed = wick_tensor_data(*out_packed);
  for (size_t channel = 0; channel < channels; channel++) {
    packed[channel] = bias ? bias[channel] : 0.0F;
    for (size_t tap = 1; tap <= taps; tap++) packed[tap * channels + channel] = *source++;
  }
  return WICK_OK;
}

typedef struct {
  const float* const* inputs;  // For each run of taps, the pixels under it.
  size_t runs;
  size_t pixels;  // How many to store.
  size_t channels;
  const float* weights;
  const union xnn_f32_minmax_params* clamp;
  float* out;
} tile_t;

// A run has `taps` neighbouring taps, and moves by `stride`. Both are constants, as is `is_narrow`,
// which says that there are fewer channels than lanes.
WICK_INLINE void make_tile(size_t taps, size_t stride, bool is_narrow, const tile_t* tile) {
  const size_t channels = tile->channels;
  const size_t span = (PIXELS - 1) * stride + taps;
  for (size_t next = 0; next < channels; next += LANES) {
    // The last vector may do some channels again.
    const size_t channel = is_narrow ? 0 : smaller(next, channels - LANES);
    const float* weights = tile->weights + channel;
    vector_t sums[PIXELS];
    UNROLLED for (size_t x = 0; x < PIXELS; x++) sums[x] = load(weights);
    const float* const* inputs = tile->inputs;
#pragma clang loop unroll(disable)
    for (size_t run = 0; run < tile->runs; run++, inputs += span) {
      vector_t filter[MOST_TAPS];
      UNROLLED for (size_t tap = 0; tap < taps; tap++) filter[tap] = load(weights += channels);
      UNROLLED for (size_t column = 0; column < span; column++) {
        const vector_t value = load(inputs[column] + channel);
        UNROLLED for (size_t x = 0; x < PIXELS; x++) {
          const size_t tap = column - x * stride;
          if (tap < taps) sums[x] = multiply_add(value, filter[tap], sums[x]);
        }
      }
    }
    const vector_t min = tile->clamp->scalar.min;
    const vector_t max = tile->clamp->scalar.max;
    float* out = tile->out + channel;
    const size_t pixels = tile->pixels;
    UNROLLED for (size_t x = 0; x < PIXELS; x++, out += channels) {
      if (x >= pixels) continue;
      store_lanes(out, smaller_of(larger_of(sums[x], min), max), is_narrow ? channels : LANES);
    }
  }
}

#define TILE(taps, stride)                                      \
  static void make_tile_##taps##_##stride(const tile_t* tile) { \
    make_tile(taps, stride, false, tile);                       \
  }
TILE(1, 1)
TILE(3, 1)
TILE(3, 2)
TILE(5, 1)
TILE(5, 2)
TILE(7, 1)

// It reads into the slack after its inputs.
__attribute__((no_sanitize("address"))) static void make_narrow_tile(const tile_t* tile) {
  make_tile(1, 1, true, tile);
}

typedef struct {
  size_t taps;
  size_t stride;
  void (*make)(const tile_t* tile);
} form_t;

// Any other window is taken a tap at a time.
static form_t choose_form(const wick_window_t* window) {
  static const form_t forms[] = {{3, 1, make_tile_3_1},
                                 {3, 2, make_tile_3_2},
                                 {5, 1, make_tile_5_1},
                                 {5, 2, make_tile_5_2},
                                 {7, 1, make_tile_7_1}};
  if (window->groups < LANES) return (form_t){1, 1, make_narrow_tile};
  const bool slides = !window->transposed && window->dilation[WIDTH_AXIS] == 1;
  for (size_t i = 0; slides && i < sizeof forms / sizeof *forms; i++) {
    if (window->kernel[WIDTH_AXIS] == (int64_t)forms[i].taps &&
        window->stride[WIDTH_AXIS] == (int64_t)forms[i].stride) {
      return forms[i];
    }
  }
  return (form_t){1, 1, make_tile_1_1};
}

typedef struct {
  const wick_tensor_t* input;
  const wick_window_t* window;
  const wick_tensor_t* out;
  const float* weights;
  finish_t finish;
  form_t form;
  const float* zeros;
  // Where in an input row lie a tile's pixels under one row of the window. With a table they are
  // here for each tile of a row, and otherwise each thread has room for one tile's.
  size_t* columns;
  size_t tile_columns;
  bool has_table;
  const float** pointers;  // For each thread: the input rows, then a tile's inputs.
} plan_t;

// For the tile that starts at pixel `first`.
static void find_columns(const plan_t* plan, size_t first, size_t* columns) {
  const wick_window_t* window = plan->window;
  const int64_t width = plan->input->sizes[3];
  const bool by_tap = plan->form.taps == 1;
  for (size_t i = 0; i < plan->tile_columns; i++) {
    const size_t pixel = first + (by_tap ? i % PIXELS : 0);
    const size_t tap = by_tap ? i / PIXELS : i;
    const int64_t x = wick_window_source(window, WIDTH_AXIS, (int64_t)pixel, (int64_t)tap, width);
    columns[i] = x < 0 ? IN_PADDING : (size_t)(x * window->groups);
  }
}

static void make_row(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const size_t row_count = window_rows(plan->window);
  const size_t width = (size_t)plan->out->sizes[3];
  const size_t channels = (size_t)plan->window->groups;
  const size_t count = plan->tile_columns;
  const float** rows = plan->pointers + thread * (row_count * (count + 1) + APART);
  const float** inputs = rows + row_count;
  int64_t pixel[WICK_AXES + 1];
  locate_pixel(index * width, plan->out->sizes, pixel);
  find_rows(plan->input, plan->window, pixel, rows);

  float* data = wick_tensor_data(plan->out);
  tile_t tile = {.inputs = inputs,
                 .runs = window_taps(plan->window) / plan->form.taps,
                 .channels = channels,
                 .weights = plan->weights,
                 .clamp = &plan->finish.clamp};
  const float* zeros = plan->zeros;
  const bool has_table = plan->has_table;
  size_t* columns = plan->columns + (has_table ? 0 : thread * (count + APART));
  for (size_t x = 0; x < width; x += PIXELS, columns += has_table ? count : 0) {
    if (!has_table) find_columns(plan, x, columns);
    for (size_t row = 0; row < row_count; row++) {
      const float* start = rows[row];
#pragma clang loop vectorize(disable)
      for (size_t i = 0; i < count; i++) {
        inputs[row * count + i] = start && columns[i] != IN_PADDING ? start + columns[i] : zeros;
      }
    }
    const size_t first = (index * width + x) * channels;
    tile.pixels = smaller(PIXELS, width - x);
    tile.out = data + first;
    plan->form.make(&tile);
    ISA(finish)(&plan->finish, data, first, tile.pixels, channels, channels);
  }
}

wick_status_t ISA(depthwise)(const wick_tensor_t* input, const wick_tensor_t* packed,
                             const wick_window_t* window, const wick_epilogue_t* epilogue,
                             const wick_tensor_t* out) {
  const size_t channels = (size_t)window->groups;
  const size_t width = (size_t)out->sizes[3];
  const form_t form = choose_form(window);
  const size_t tile_columns =
      (size_t)window->kernel[WIDTH_AXIS] / form.taps * ((PIXELS - 1) * form.stride + form.taps);
  const size_t tiles = divide_up(width, PIXELS);
  const bool has_table = tiles <= MOST_COLUMNS / tile_columns;

  WICK_SCOPED wick_tensor_t* image = NULL;
  WICK_TRY(channels < LANES ? with_slack(input, &image) : wick_tensor_alias(input, &image));
  WICK_SCOPED_BLOCK float* zeros = allocate_zeros(channels);
  WICK_SCOPED_BLOCK size_t* columns =
      wick_block_allocate((uint64_t)tile_columns + (has_table ? 0 : APART),
                          (has_table ? tiles : wick_thread_count()) * sizeof *columns);
  WICK_SCOPED_BLOCK const float** pointers =
      wick_block_allocate((uint64_t)window_rows(window) * (tile_columns + 1) + APART,
                          wick_thread_count() * sizeof *pointers);
  if (!zeros || !columns || !pointers) return WICK_OUT_OF_MEMORY;

  const plan_t plan = {.input = image,
                       .window = window,
                       .out = out,
                       .weights = wick_tensor_data(packed),
                       .finish = ISA(plan_finish)(epilogue, false),
                       .form = form,
                       .zeros = zeros,
                       .columns = columns,
                       .tile_columns = tile_columns,
                       .has_table = has_table,
                       .pointers = pointers};
  for (size_t tile = 0; has_table && tile < tiles; tile++) {
    find_columns(&plan, tile * PIXELS, columns + tile * tile_columns);
  }
  const size_t count = (size_t)wick_tensor_numel(out);
  share_tasks(count / (width * channels), (uint64_t)count * window_taps(window), make_row, &plan);
  return WICK_OK;
}
