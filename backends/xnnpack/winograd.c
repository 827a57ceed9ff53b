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
  const vector_t product = CONSTANT(NEAR * NEAR * FAR * FAR);
  const vector_t sum = CONSTANT(-NEAR * NEAR - FAR * FAR);
  v[0] = multiply_add(product, d[0], multiply_add(sum, d[2], d[4]));
  v[5] = multiply_add(product, d[1], multiply_add(sum, d[3], d[5]));
  UNROLLED for (size_t i = 1; i < 5; i += 2) {
    const vector_t other = i == 1 ? CONSTANT(-FAR * FAR) : CONSTANT(-NEAR * NEAR);
    const vector_t even = multiply_add(other, d[2], d[4]);
    const vector_t odd = multiply_add(other, d[1], d[3]);
    v[i] = multiply_add(i == 1 ? CONSTANT(NEAR) : CONSTANT(FAR), odd, even);
    v[i + 1] = multiply_add(i == 1 ? CONSTANT(-NEAR) : CONSTANT(-FAR), odd, even);
  }
}

// The values at plus and minus `point` of `count` filters, whose three taps are `tap_stride` apart.
// At 0 and infinity they are just the first and last taps. The divisions that belong here are left
// to transform_output, which runs less often.
__attribute__((noinline)) static void transform_filters(float point, const float* taps,
                                                        size_t tap_stride, size_t count,
                                                        float* plus, float* minus) {
  const vector_t factor = point;
  const vector_t negated = -point;
  const vector_t square = point * point;
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < count; at += NR) {
    UNROLLED for (size_t i = 0; i < NR; i += LANES) {
      const vector_t odd = load(taps + tap_stride + at + i);
      const vector_t even =
          multiply_add(square, load(taps + 2 * tap_stride + at + i), load(taps + at + i));
      store(plus + at + i, multiply_add(factor, odd, even));
      store(minus + at + i, multiply_add(negated, odd, even));
    }
  }
}

// One over the product of a point's distances from the others.
#define SHARE(point, other) (0.5 / ((point) * (point) * ((point) * (point) - (other) * (other))))

WICK_INLINE void transform_output(const vector_t* m, vector_t* y) {
  const vector_t near_even = (m[1] + m[2]) * CONSTANT(SHARE(NEAR, FAR));
  const vector_t near_odd = (m[1] - m[2]) * CONSTANT(SHARE(NEAR, FAR) * NEAR);
  const vector_t far_even = (m[3] + m[4]) * CONSTANT(SHARE(FAR, NEAR));
  const vector_t far_odd = (m[3] - m[4]) * CONSTANT(SHARE(FAR, NEAR) * FAR);
  const vector_t near_square = CONSTANT(NEAR * NEAR);
  const vector_t far_square = CONSTANT(FAR * FAR);
  y[0] = multiply_add(m[0], CONSTANT(1.0 / (NEAR * NEAR * FAR * FAR)), near_even + far_even);
  y[1] = near_odd + far_odd;
  y[2] = multiply_add(near_even, near_square, far_even * far_square);
  y[3] = multiply_add(near_odd, near_square, multiply_add(far_odd, far_square, m[5]));
}

// What one thread works in.
typedef struct {
  // Each is [DEPTH][NR]. Two rows of filters are transformed down their columns, and then two of
  // one row's points along it.
  float half_done[2][3][FILTER_STRIDE];
  float filters[2][FILTER_STRIDE];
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
    const float* rows[PATCH];
    size_t columns[PATCH];
    for (int i = 0; i < PATCH; i++) {
      const int64_t y = tile[2] * TILE - layer->window->padding[1] + i;
      const int64_t x = tile[3] * TILE - layer->window->padding[2] + i;
      const bool has_row = y >= 0 && y < sizes[2];
      rows[i] = has_row ? layer->input + (tile[0] * sizes[2] + y) * sizes[3] * sizes[4] : NULL;
      columns[i] = x >= 0 && x < sizes[3] ? (size_t)(x * sizes[4]) : IN_PADDING;
    }
    for (size_t channel = 0; channel < layer->channels; channel += DEPTH) {
      const float* pixels[POINTS];
      for (size_t i = 0; i < PATCH; i++) {
        for (size_t j = 0; j < PATCH; j++) {
          const bool inside = rows[i] && columns[j] != IN_PADDING;
          pixels[i * PATCH + j] = inside ? rows[i] + columns[j] + channel : work->zeros;
        }
      }
      transform_patch(pixels, smaller(DEPTH, layer->channels - channel),
                      inputs_of(plan, work, channel) + t * DEPTH, plan->input_stride);
    }
  }
}

// One panel's filters for one DEPTH of channels.
typedef struct {
  const plan_t* plan;
  workspace_t* work;
  size_t tiles;
  size_t channel;
  size_t depth;
  uintptr_t next_weights;  // Only a hint, so it may point anywhere.
} slice_t;

static void multiply_point(const slice_t* slice, size_t point, const float* filters) {
  const plan_t* plan = slice->plan;
  // Four points share the fetching of each tap.
  const size_t share = DEPTH * NR / 4 * sizeof(float);
  const uintptr_t ahead = slice->next_weights + point % 4 * share +
                          point / 4 * plan->layer->channels * NR * sizeof(float);
  for (size_t line = 0; line < share; line += 64) {
    __builtin_prefetch((const void*)(ahead + line), 0, 2);  // NOLINT(performance-no-int-to-ptr)
  }
  float* sums = slice->work->arrays + point * plan->sum_stride;
  ISA(multiply_panel)(
      &(panel_t){.a = inputs_of(plan, slice->work, slice->channel) + point * plan->input_stride,
                 .a_stride = DEPTH,
                 .rows = slice->tiles,
                 .depth = slice->depth,
                 .weights = filters,
                 .addend = slice->channel ? sums : NULL,
                 .out = sums,
                 .out_stride = NR,
                 .columns = NR});
}

static void multiply_row_of_points(const slice_t* slice, size_t row, const float* taps,
                                   size_t tap_stride) {
  float (*filters)[FILTER_STRIDE] = slice->work->filters;
  multiply_point(slice, row * PATCH, taps);
  for (size_t j = 1; j < 5; j += 2) {
    transform_filters(j == 1 ? NEAR : FAR, taps, tap_stride, slice->depth * NR, filters[0],
                      filters[1]);
    multiply_point(slice, row * PATCH + j, filters[0]);
    multiply_point(slice, row * PATCH + j + 1, filters[1]);
  }
  multiply_point(slice, row * PATCH + 5, taps + 2 * tap_stride);
}

static void multiply_points(const plan_t* plan, workspace_t* work, size_t tiles,
                            const float* weights) {
  const size_t channels = plan->layer->channels;
  const size_t tap_stride = channels * NR;
  for (size_t channel = 0; channel < channels; channel += DEPTH) {
    const float* taps = weights + channel * NR;
    // After the last channels come the next panel's first.
    const float* next =
        channel + DEPTH < channels ? taps + (size_t)DEPTH * NR : weights + 9 * tap_stride;
    const size_t depth = smaller(DEPTH, channels - channel);
    const slice_t slice = {plan, work, tiles, channel, depth, (uintptr_t)next};
    multiply_row_of_points(&slice, 0, taps, tap_stride);
    for (size_t i = 1; i < 5; i += 2) {
      for (size_t j = 0; j < 3; j++) {
        transform_filters(i == 1 ? NEAR : FAR, taps + j * tap_stride, 3 * tap_stride, depth * NR,
                          work->half_done[0][j], work->half_done[1][j]);
      }
      multiply_row_of_points(&slice, i, (const float*)&work->half_done[0], FILTER_STRIDE);
      multiply_row_of_points(&slice, i + 1, (const float*)&work->half_done[1], FILTER_STRIDE);
    }
    multiply_row_of_points(&slice, 5, taps + 6 * tap_stride, tap_stride);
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
    const size_t first =
        (((size_t)tile[0] * height + y) * width + x) * product->out_stride + column;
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
