// A 3x3 convolution by Winograd's method: a 4x4 tile of output takes 36 products, not 144.
//
// Transformed filters would be four times the size, so none is stored. They are made from the
// ordinary packed weights as they are needed, a first cache's worth at a time.
//
// The interpolation points are 0, +-NEAR, +-FAR and infinity. These round several times less than
// the usual 1 and 2, and their products are still exact in a float.

#include "backends/xnnpack/convolution.h"
#include "backends/xnnpack/image.h"
#include "backends/xnnpack/panel.h"
#include "backends/xnnpack/tasks.h"
#include "backends/xnnpack/vector.h"

#define NEAR 0.625F
#define FAR 1.5F

enum {
  TILE = 4,
  PATCH = 6,
  POINTS = PATCH * PATCH,
  DEPTH = 1024 / NR,  // The channels taken at a time.
  MOST_TILES = 9 * MR,
  GAP = 16,  // Between the points' arrays, which would otherwise compete for one set of a cache.
  FILTER_STRIDE = DEPTH * NR + GAP,
};

WICK_INLINE void transform_input(const vector_t* d, vector_t* v) {
  const float product = NEAR * NEAR * FAR * FAR;
  const float sum = NEAR * NEAR + FAR * FAR;
  v[0] = multiply_add(product, d[0], multiply_add(-sum, d[2], d[4]));
  v[5] = multiply_add(product, d[1], multiply_add(-sum, d[3], d[5]));
  UNROLLED for (size_t i = 1; i < 5; i += 2) {
    const float point = i == 1 ? NEAR : FAR;
    const float other = i == 1 ? FAR : NEAR;
    const vector_t even = multiply_add(-other * other, d[2], d[4]);
    const vector_t odd = multiply_add(-other * other, d[1], d[3]);
    v[i] = multiply_add(point, odd, even);
    v[i + 1] = multiply_add(-point, odd, even);
  }
}

// A filter's values at the points. The divisions that belong here are left to transform_output,
// which runs less often.
WICK_INLINE void transform_filter(const vector_t* g, vector_t* u) {
  u[0] = g[0];
  u[5] = g[2];
  UNROLLED for (size_t i = 1; i < 5; i += 2) {
    const float point = i == 1 ? NEAR : FAR;
    const vector_t even = multiply_add(point * point, g[2], g[0]);
    u[i] = multiply_add(point, g[1], even);
    u[i + 1] = multiply_add(-point, g[1], even);
  }
}

WICK_INLINE void transform_output(const vector_t* m, vector_t* y) {
  const double a = NEAR;
  const double b = FAR;
  const double near = 1 / (2 * a * a * (a * a - b * b));
  const double far = 1 / (2 * b * b * (b * b - a * a));
  const vector_t near_even = m[1] + m[2];
  const vector_t near_odd = m[1] - m[2];
  const vector_t far_even = m[3] + m[4];
  const vector_t far_odd = m[3] - m[4];
  const vector_t at_zero = m[0] * (float)(1 / (a * a * b * b));
  y[0] = multiply_add((float)near, near_even, multiply_add((float)far, far_even, at_zero));
  y[1] = multiply_add((float)(near * a), near_odd, far_odd * (float)(far * b));
  y[2] = multiply_add((float)(near * a * a), near_even, far_even * (float)(far * b * b));
  y[3] = multiply_add((float)(near * a * a * a), near_odd,
                      multiply_add((float)(far * b * b * b), far_odd, m[5]));
}

// What one thread works in.
typedef struct {
  float filters[PATCH * FILTER_STRIDE];  // One row of points: [PATCH][DEPTH][NR]
  float zeros[DEPTH];
  size_t held_block;  // Whose inputs are transformed, plus 1.
  bool met_nonfinite;
  // [POINTS][tiles][NR] sums, then for each DEPTH of channels, [POINTS][tiles][DEPTH] inputs.
  _Alignas(64) float arrays[];
} workspace_t;

typedef struct {
  const convolution_t* layer;
  int64_t grid[WICK_AXES + 1];  // The output's sizes, in tiles.
  size_t tiles;
  size_t block_tiles;
  size_t panels;
  size_t sum_stride;  // From one point to the next.
  size_t input_stride;
  char* workspaces;
  size_t workspace_bytes;
} plan_t;

static workspace_t* workspace_of(const plan_t* plan, size_t thread) {
  return (workspace_t*)(plan->workspaces + thread * plan->workspace_bytes);
}

static float* inputs_of(const plan_t* plan, workspace_t* work, size_t channel) {
  return work->arrays + POINTS * (plan->sum_stride + channel / DEPTH * plan->input_stride);
}

static void transform_patch(const float* const* pixels, size_t channels, float* target,
                            size_t stride) {
  for (size_t channel = 0; channel < channels; channel += LANES) {
    vector_t half_done[POINTS];
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < PATCH; i++) {
      vector_t row[PATCH];
      UNROLLED for (size_t j = 0; j < PATCH; j++) row[j] = load(pixels[i * PATCH + j] + channel);
      transform_input(row, half_done + i * PATCH);
    }
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < PATCH; j++) {
      vector_t column[PATCH];
      vector_t done[PATCH];
      UNROLLED for (size_t i = 0; i < PATCH; i++) column[i] = half_done[i * PATCH + j];
      transform_input(column, done);
      float* point = target + j * stride + channel;
      UNROLLED for (size_t i = 0; i < PATCH; i++) store(point + i * PATCH * stride, done[i]);
    }
  }
}

static void transform_inputs(const plan_t* plan, workspace_t* work, span_t tiles) {
  const convolution_t* layer = plan->layer;
  const int64_t* sizes = layer->input_sizes;
  int64_t tile[WICK_AXES + 1];
  locate_pixel(tiles.first, plan->grid, tile);
  for (size_t t = 0; t < tiles.count; t++, wick_next_pixel(tile, plan->grid)) {
    const int64_t top = tile[2] * TILE - layer->window->padding[1];
    const int64_t left = tile[3] * TILE - layer->window->padding[2];
    for (size_t channel = 0; channel < layer->channels; channel += DEPTH) {
      const float* pixels[POINTS];
      const float** next = pixels;
      for (int64_t y = top; y < top + PATCH; y++) {
        const int64_t row = (tile[0] * sizes[2] + y) * sizes[3];
        for (int64_t x = left; x < left + PATCH; x++) {
          const bool inside = y >= 0 && y < sizes[2] && x >= 0 && x < sizes[3];
          *next++ = inside ? layer->input + (row + x) * sizes[4] + channel : work->zeros;
        }
      }
      transform_patch(pixels, smaller(DEPTH, layer->channels - channel),
                      inputs_of(plan, work, channel) + t * DEPTH, plan->input_stride);
    }
  }
}

// Makes one row of points from `count` floats of each tap. The row's point is 0 or infinity if
// `is_end`: it then takes the filter's first or last row as it is.
WICK_INLINE void transform_filters_at(bool is_end, float point, const float* weights,
                                      size_t tap_stride, size_t count, float* target) {
  const float* taps[9];
  UNROLLED for (size_t i = 0; i < (is_end ? 3U : 9U); i++) taps[i] = weights + i * tap_stride;
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < count; at += LANES) {
    vector_t row[3];
    vector_t done[PATCH];
    UNROLLED for (size_t j = 0; j < 3; j++) {
      row[j] = load(taps[j] + at);
      if (is_end) continue;
      const vector_t rest = multiply_add(point, load(taps[6 + j] + at), load(taps[3 + j] + at));
      row[j] = multiply_add(point, rest, row[j]);
    }
    transform_filter(row, done);
    UNROLLED for (size_t j = 0; j < PATCH; j++) store(target + at + j * FILTER_STRIDE, done[j]);
  }
}

static void transform_filters(size_t row, const float* weights, size_t tap_stride, size_t count,
                              float* target) {
  static const float points[] = {NEAR, -NEAR, FAR, -FAR};
  if (row == 0 || row == PATCH - 1) {
    transform_filters_at(true, 0, weights + (row ? 6 * tap_stride : 0), tap_stride, count, target);
  } else {
    transform_filters_at(false, points[row - 1], weights, tap_stride, count, target);
  }
}

static void multiply_points(const plan_t* plan, workspace_t* work, size_t tiles,
                            const float* weights) {
  const size_t channels = plan->layer->channels;
  const size_t tap_stride = channels * NR;
  panel_t panel = {.a_stride = DEPTH, .rows = tiles, .out_stride = NR, .columns = NR};
  for (size_t channel = 0; channel < channels; channel += DEPTH) {
    panel.depth = smaller(DEPTH, channels - channel);
    const float* inputs = inputs_of(plan, work, channel);
    const float* filters = weights + channel * NR;
    // After the last channels come the next panel's first. A hint may point anywhere.
    const uintptr_t next =
        (uintptr_t)(channel + DEPTH < channels ? filters + (size_t)DEPTH * NR
                                               : weights + 9 * tap_stride);
    for (size_t point = 0; point < POINTS; point++) {
      if (point % PATCH == 0) {
        transform_filters(point / PATCH, filters, tap_stride, panel.depth * NR, work->filters);
      }
      const size_t share = DEPTH * NR / 4;
      const uintptr_t ahead = next + (point / 4 * tap_stride + point % 4 * share) * sizeof(float);
      for (size_t line = 0; line < share * sizeof(float); line += 64) {
        __builtin_prefetch((const void*)(ahead + line), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      }
      panel.a = inputs + point * plan->input_stride;
      panel.weights = work->filters + point % PATCH * FILTER_STRIDE;
      panel.out = work->arrays + point * plan->sum_stride;
      panel.addend = channel ? panel.out : NULL;
      ISA(multiply_panel)(&panel);
    }
  }
}

__attribute__((cold, noinline)) static void copy_lanes(void* target, const void* source,
                                                       size_t lanes) {
  memcpy(target, source, lanes * sizeof(float));
}

WICK_INLINE vector_t load_lanes(const float* source, size_t lanes) {
  if (lanes == LANES) return load(source);
  vector_t value = 0;
  copy_lanes(&value, source, lanes);
  return value;
}

WICK_INLINE void store_lanes(float* target, vector_t value, size_t lanes) {
  if (lanes == LANES) {
    store(target, value);
  } else {
    const vector_t copy = value;
    copy_lanes(target, &copy, lanes);
  }
}

// The part of a tile that lies inside the output, and one vector's worth of its channels.
typedef struct {
  size_t first;  // In the output.
  size_t height;
  size_t width;
  size_t lanes;
} place_t;

// Returns NaN in the lanes where a result was not finite, and 0 in the others.
static vector_t write_tile(const plan_t* plan, const float* sums, vector_t bias, place_t place) {
  vector_t half_done[TILE][PATCH];
#pragma clang loop unroll(disable)
  for (size_t j = 0; j < PATCH; j++) {
    vector_t column[PATCH];
    vector_t done[TILE];
    const float* point = sums + j * plan->sum_stride;
    UNROLLED for (size_t i = 0; i < PATCH; i++) {
      column[i] = load(point + i * PATCH * plan->sum_stride);
    }
    transform_output(column, done);
    UNROLLED for (size_t i = 0; i < TILE; i++) half_done[i][j] = done[i];
  }

  const product_t* product = &plan->layer->product;
  const float* residual = product->residual;
  float* out = product->out;
  const size_t stride = product->out_stride;
  const size_t row_stride = (size_t)plan->layer->out_sizes[3] * stride;
  const vector_t min = product->finish ? product->finish->clamp.scalar.min : -__builtin_inff();
  const vector_t max = product->finish ? product->finish->clamp.scalar.max : __builtin_inff();
  vector_t probe = 0;
  for (size_t i = 0; i < place.height; i++) {
    vector_t row[TILE];
    transform_output(half_done[i], row);
    probe = multiply_add((row[0] + row[1]) + (row[2] + row[3]), 0, probe);
    UNROLLED for (size_t j = 0; j < TILE; j++) {
      const size_t at = place.first + i * row_stride + j * stride;
      if (j >= place.width) continue;
      vector_t value = row[j] + bias;
      if (residual) value += load_lanes(residual + at, place.lanes);
      store_lanes(out + at, smaller_of(larger_of(value, min), max), place.lanes);
    }
  }
  return probe;
}

static void write_tiles(const plan_t* plan, workspace_t* work, span_t tiles, size_t column,
                        const float* bias) {
  const product_t* product = &plan->layer->product;
  const size_t height = (size_t)plan->layer->out_sizes[2];
  const size_t width = (size_t)plan->layer->out_sizes[3];
  const size_t columns = smaller(NR, product->n - column);
  vector_t probe = 0;
  int64_t tile[WICK_AXES + 1];
  locate_pixel(tiles.first, plan->grid, tile);
  for (size_t t = 0; t < tiles.count; t++, wick_next_pixel(tile, plan->grid)) {
    const size_t y = (size_t)tile[2] * TILE;
    const size_t x = (size_t)tile[3] * TILE;
    const size_t first = (((size_t)tile[0] * height + y) * width + x) * product->out_stride + column;
    place_t place = {.height = smaller(TILE, height - y), .width = smaller(TILE, width - x)};
    for (size_t j = 0; j < columns; j += LANES) {
      place.first = first + j;
      place.lanes = smaller(LANES, columns - j);
      probe += write_tile(plan, work->arrays + t * NR + j, load(bias + j), place);
    }
    for (size_t i = 0; product->finish && product->finish->has_pass && i < place.height; i++) {
      ISA(finish)(product->finish, product->out, first + i * width * product->out_stride,
                  place.width, columns, product->out_stride);
    }
  }
  work->met_nonfinite |= sum_of_lanes(probe) != 0;
}

// A thread's tasks mostly follow one another, so it seldom has to transform a block twice.
static void run_panel(const void* context, size_t thread, size_t index) {
  const plan_t* plan = context;
  const product_t* product = &plan->layer->product;
  workspace_t* work = workspace_of(plan, thread);
  const size_t block = index / plan->panels;
  const size_t first = block * plan->block_tiles;
  const span_t tiles = {first, smaller(plan->block_tiles, plan->tiles - first)};
  if (work->held_block != block + 1) transform_inputs(plan, work, tiles);
  work->held_block = block + 1;
  const size_t column = index % plan->panels * NR;
  const float* panel = product->packed + column * (product->a.columns + 1);
  multiply_points(plan, work, tiles.count, panel + NR);
  write_tiles(plan, work, tiles, column, panel);
}

static plan_t plan_tiles(const convolution_t* layer) {
  const int64_t* sizes = layer->out_sizes;
  plan_t plan = {.layer = layer,
                 .grid = {sizes[0], 1, (sizes[2] + TILE - 1) / TILE, (sizes[3] + TILE - 1) / TILE}};
  plan.tiles = (size_t)(plan.grid[0] * plan.grid[2] * plan.grid[3]);
  return plan;
}

bool ISA(winograd_pays)(const convolution_t* layer) {
  const wick_window_t* window = layer->window;
  bool fits = layer->input_sizes[1] == 1 && window->kernel[0] == 1 && window->padding[0] == 0;
  for (int axis = 1; axis < WICK_AXES; axis++) {
    fits &= window->kernel[axis] == 3 && window->stride[axis] == 1 && window->dilation[axis] == 1;
  }
  if (!fits || layer->channels % LANES || layer->channels < 16 || layer->product.n < 16) {
    return false;
  }
  // Transforming the filters costs about as much as four more tiles, and a tile as 5 pixels.
  return (plan_tiles(layer).tiles + 4) * 5 < layer->product.a.rows;
}

wick_status_t ISA(convolve_winograd)(const convolution_t* layer, bool* out_finite) {
  plan_t plan = plan_tiles(layer);
  plan.block_tiles = even_step(plan.tiles, MOST_TILES, 1);
  plan.panels = divide_up(layer->product.n, NR);
  plan.sum_stride = plan.block_tiles * NR + GAP;
  plan.input_stride = plan.block_tiles * DEPTH + GAP;
  const uint64_t floats =
      POINTS * (plan.sum_stride + (uint64_t)divide_up(layer->channels, DEPTH) * plan.input_stride);
  const uint64_t bytes = (sizeof(workspace_t) + floats * sizeof(float) + 63) / 64 * 64;
  const size_t threads = wick_thread_count();
  WICK_SCOPED_BLOCK char* workspaces = wick_block_allocate(bytes, threads);
  if (!workspaces) return WICK_OUT_OF_MEMORY;
  plan.workspaces = workspaces;
  plan.workspace_bytes = (size_t)bytes;
  for (size_t thread = 0; thread < threads; thread++) {
    workspace_t* work = workspace_of(&plan, thread);
    memset(work->zeros, 0, sizeof work->zeros);
    work->held_block = 0;
    work->met_nonfinite = false;
  }

  wick_parallel_for(divide_up(plan.tiles, plan.block_tiles) * plan.panels, run_panel, &plan);
  *out_finite = true;
  for (size_t thread = 0; thread < threads; thread++) {
    *out_finite &= !workspace_of(&plan, thread)->met_nonfinite;
  }
  return WICK_OK;
}
