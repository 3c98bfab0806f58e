#include "layers.h"

#define GREATEST_EXPONENT 1000

void oido_enter(oido_runtime *runtime, oido_stage stage) {
    if (stage != runtime->stage && runtime->config.on_stage)
        runtime->config.on_stage(runtime->config.user, stage);
    runtime->stage = stage;
}

static oido_quantized with_scales(oido_runtime *runtime, int8_t *values, int32_t rows,
                                  int32_t width) {
    oido_row_scale *scales = oido_take(&runtime->memory.internal, rows * OIDO_SCALE_BYTES);
    return (oido_quantized){values, scales, (oido_multiplier *)(scales + rows), rows, width, false};
}

oido_quantized oido_take_quantized(oido_runtime *runtime, int32_t rows, int32_t width) {
    return with_scales(runtime, oido_take(&runtime->memory.internal, rows * width), rows, width);
}

int16_t *oido_take_wide(oido_runtime *runtime, int32_t rows, int32_t width,
                        oido_quantized *narrowed) {
    int8_t *buffer = oido_take(&runtime->memory.internal, (2 * rows + 1) * width);
    *narrowed = with_scales(runtime, buffer, rows, width);
    return (int16_t *)(buffer + width);
}

/* The value to map to 127 next, for a row that was too long with `full_scale`. It aims a little
 * low, so that rounding seldom needs a third try. */
OIDO_OUT_OF_LINE int32_t coarser(int32_t full_scale, int32_t squares, int32_t most_squares) {
    int32_t excess = squares / (most_squares >> 10) + 16;  /* out of 1024 */
    return full_scale * ((excess + 1024) >> 1) / 1024 + 1; /* a tangent to its square root */
}

OIDO_INLINE void quantize_row(const oido_kernels *kernels, int32_t full_scale,
                              oido_row_scale *scale, int8_t *to, const int16_t *from, int32_t width,
                              int32_t most_squares) {
    for (;;) {
        const oido_factor full = oido_factor_of((uint32_t)full_scale);
        /* 129 / 128^2 is 1 / 127, to the factor's precision. */
        scale->step = (oido_factor){full.mantissa + (full.mantissa >> 7), full.shift + 7};
        scale->squares =
            kernels->narrow(to, from, width, (127 * 256 << 14) / full.mantissa, 14 - full.shift);
        if (scale->squares <= most_squares)
            return;
        full_scale = coarser(full_scale, scale->squares, most_squares);
    }
}

void oido_quantize_within(const oido_runtime *runtime, const oido_quantized *to,
                          const int16_t *from, int32_t stride, int32_t most_squares) {
    const oido_kernels *kernels = runtime->kernels;
    int32_t (*const peak)(const int16_t *, int32_t) =
        to->rectified ? kernels->highest : kernels->peak;
    const int32_t width = to->width;
    int8_t *values = to->values;
    for (oido_row_scale *scale = to->scales, *end = scale + to->rows; scale < end; scale++) {
        quantize_row(kernels, peak(from, width), scale, values, from, width, most_squares);
        values += width;
        from += stride;
    }
}

void oido_quantize_sums(const oido_runtime *runtime, const oido_quantized *to,
                        const oido_sums *from) {
    oido_quantize(runtime, to, from->values, from->width);
    for (int32_t row = 0; row < to->rows; row++)
        to->scales[row].step.shift -= from->levels[row].exponent;
}

/* Scales a row, less its mean, to OIDO_NORM_LENGTH, and applies the norm's gains and offsets. */
static void norm_row(const oido_runtime *runtime, const oido_tensor *norm, int16_t *to,
                     const int16_t *from, int32_t exponent) {
    const int32_t count = runtime->shape.features;
    oido_moments moments;
    runtime->kernels->moments(from, norm->columns, &moments);
    const int32_t sum = moments.sum;
    int32_t mean = (sum + (sum < 0 ? -count : count) / 2) / count;
    uint64_t squares = (uint64_t)(moments.squares + (int64_t)mean * (count * mean - 2 * sum));

    int32_t epsilon_shift = norm->scale.shift + 2 * exponent;
    if (epsilon_shift < 15)
        squares += ((uint64_t)norm->scale.mantissa << oido_min(15 - epsilon_shift, 48)) >> 15;

    oido_factor inverse_length =
        oido_factor_inverse(oido_factor_root(oido_factor_of_wide(squares)));
    const oido_multiplier multiplier = oido_multiplier_of(oido_factor_shifted(inverse_length, 15));
    runtime->kernels->normalize(to, from, oido_contents(&runtime->weights, norm), norm->columns,
                                mean, &multiplier);
}

void oido_norm(oido_runtime *runtime, const oido_tensor *norm, oido_quantized *to,
               const oido_sums *from) {
    oido_enter(runtime, OIDO_STAGE_NORMS);
    int16_t *normed = runtime->row;
    const int32_t width = from->width;
    to->rows = from->rows;
    for (int32_t row = 0; row < from->rows; row++) {
        norm_row(runtime, norm, normed, from->values + row * width, from->levels[row].exponent);
        quantize_row(runtime->kernels, runtime->kernels->peak(normed, width), to->scales + row,
                     to->values + row * width, normed, width, OIDO_NORM_LIMIT * OIDO_NORM_LIMIT);
    }
}

void oido_norm_in_place(oido_runtime *runtime, const oido_tensor *norm, const oido_sums *sums) {
    oido_enter(runtime, OIDO_STAGE_NORMS);
    for (int32_t row = 0; row < sums->rows; row++) {
        int16_t *values = sums->values + row * sums->width;
        norm_row(runtime, norm, values, values, sums->levels[row].exponent);
        sums->levels[row] = (oido_level){(int16_t)norm->detail, INT16_MAX};
    }
}

void oido_scale_inputs(const oido_quantized *inputs, oido_factor scale) {
    oido_multiplier *multiplier = inputs->multipliers;
    for (const oido_row_scale *row = inputs->scales, *end = row + inputs->rows; row < end; row++)
        *multiplier++ = oido_multiplier_of(oido_factor_times(row->step, scale));
}

oido_product oido_matrix_product(const oido_runtime *runtime, const oido_tensor *matrix,
                                 int32_t first_row, const oido_quantized *inputs,
                                 int16_t *outputs) {
    const int32_t group_bytes = oido_group_bytes(matrix);
    const int8_t *group = oido_contents(&runtime->weights, matrix);
    group += first_row / OIDO_LANES * group_bytes;
    return (oido_product){
        .inputs = inputs->values,
        .multipliers = inputs->multipliers,
        .weights = group + OIDO_GROUP_HEADER_BYTES,
        .gains = (const int16_t *)group,
        .addends = (const int16_t *)group + OIDO_LANES,
        .outputs = outputs,
        .rows = inputs->rows,
        .groups = (matrix->rows - first_row) / OIDO_LANES,
        .terms = matrix->columns,

        .output_stride = 2 * matrix->rows,
        .addend_stride = 0,
        .weight_group_stride = group_bytes,
        .gain_group_stride = group_bytes,
        .addend_group_stride = group_bytes,
    };
}

/* Each group is widened once, for all the rows. */
static void multiply_packed(const oido_runtime *runtime, oido_product product) {
    const uint8_t *packed = (const uint8_t *)product.weights;
    const int32_t groups = product.groups;
    product.weights = runtime->row, product.groups = 1;
    for (int32_t group = 0; group < groups; group++, packed += product.weight_group_stride) {
        runtime->kernels->unpack(runtime->row, packed, product.terms * OIDO_LANES / 2);
        runtime->kernels->product(&product);
        product.gains += product.gain_group_stride / 2;
        product.addends += product.addend_group_stride / 2;
        product.outputs += OIDO_LANES;
    }
}

/* Works through the matrix a slab at a time, while the next slab is on its way to the cache. */
static void multiply(oido_runtime *runtime, const oido_tensor *matrix, const oido_quantized *inputs,
                     int16_t *outputs, bool add_to_outputs) {
    const int32_t group_bytes = oido_group_bytes(matrix), groups = matrix->rows / OIDO_LANES;
    const int32_t slab = oido_max(OIDO_SLAB_BYTES / group_bytes, 1);
    /* With a fallen kernel, a stage can outlast the watchdog that this feeds. */
    if (runtime->config.on_stage)
        runtime->config.on_stage(runtime->config.user, runtime->stage);
    for (int32_t group = 0; group < groups; group += slab) {
        int32_t first = group * OIDO_LANES;
        oido_product product = oido_matrix_product(runtime, matrix, first, inputs, outputs + first);
        product.groups = oido_min(product.groups, slab);
        if (add_to_outputs) {
            product.addends = product.outputs;
            product.addend_stride = product.output_stride;
            product.addend_group_stride = 2 * OIDO_LANES;
        }
        oido_weights_reached(&runtime->weights,
                             matrix->offset + (uint32_t)((group + product.groups) * group_bytes));
        if (matrix->kind == OIDO_PACKED_MATRIX)
            multiply_packed(runtime, product);
        else
            runtime->kernels->product(&product);
    }
}

void oido_linear(oido_runtime *runtime, const oido_tensor *matrix, const oido_quantized *inputs,
                 int16_t *outputs) {
    oido_scale_inputs(inputs, matrix->scale);
    multiply(runtime, matrix, inputs, outputs, false);
}

void oido_gate(const oido_runtime *runtime, const oido_tensor *gate, int32_t rows,
               const int16_t *values, const int16_t *gates, int16_t *outputs) {
    runtime->kernels->gate(&(oido_gating){values, gates, oido_contents(&runtime->weights, gate),
                                          outputs, rows, gate->columns, gate->detail,
                                          oido_power_of(gate->scale)});
}

void oido_clear(const oido_runtime *runtime, const oido_sums *sums) {
    /* Nothing outlasts this offset, and vectors are quicker than memset. */
    runtime->kernels->rectify(sums->values, sums->rows * sums->width, INT16_MIN);
    for (int32_t row = 0; row < sums->rows; row++)
        sums->levels[row] = (oido_level){OIDO_LEAST_EXPONENT, 0};
}

/* The most that adding `magnitude` times this factor, floored, can move a value by. */
static inline int32_t reach(int32_t magnitude, int32_t mantissa, int32_t shift) {
    return shift < 0 ? INT16_MAX + 1 : (magnitude * mantissa >> oido_min(shift, 31)) + 1;
}

/* Bounds are loose, so look at the row itself; if it is still too full, halve it until the sum
 * would leave an eighth of the range free. Returns the sum's bound. */
OIDO_OUT_OF_LINE int32_t make_room(const oido_runtime *runtime, const oido_sums *sums,
                                   oido_level *level, int32_t magnitude, int32_t mantissa,
                                   int32_t scale_shift) {
    const int32_t width = sums->width, shift = scale_shift + level->exponent;
    int16_t *values = sums->values + (level - sums->levels) * width;
    int32_t peak = level->bound == 0 ? 0 : runtime->kernels->peak(values, width);
    if (peak + reach(magnitude, mantissa, shift) > INT16_MAX) {
        int32_t halvings = oido_max(oido_bit_length((uint32_t)magnitude) - 1 - shift, 1);
        while ((peak >> oido_min(halvings, 15)) + reach(magnitude, mantissa, shift + halvings) >
               INT16_MAX * 7 / 8)
            halvings++;
        if (peak > 0) {
            /* x + x * (2^-n - 1) */
            runtime->kernels->add_scaled(values, values, width,
                                         (32768 >> oido_min(halvings, 15)) - 32768, 15);
            peak = (peak >> oido_min(halvings, 15)) + 1;
        }
        level->exponent = (int16_t)oido_min(level->exponent + halvings, GREATEST_EXPONENT);
    }
    return peak + reach(magnitude, mantissa, scale_shift + level->exponent);
}

/* Prepares a row for the addition of values of up to `magnitude` (1..65535) times `scale`, and
 * returns that scale's shift, 0..31, in the row's own units. */
OIDO_INLINE int32_t reserve(const oido_runtime *runtime, const oido_sums *sums, oido_level *level,
                            int32_t magnitude, oido_factor scale) {
    int32_t shift = scale.shift + level->exponent;
    int32_t bound = level->bound + (magnitude * scale.mantissa >> (shift & 31)) + 1;
    if (bound > INT16_MAX || (uint32_t)shift > 31) {
        bound = make_room(runtime, sums, level, magnitude, scale.mantissa, scale.shift);
        shift = oido_clamp(scale.shift + level->exponent, 0, 31);
    }
    level->bound = (int16_t)bound;
    return shift;
}

OIDO_OUT_OF_LINE void reserve_for_product(const oido_runtime *runtime, const oido_tensor *matrix,
                                          const oido_quantized *inputs, const oido_sums *sums) {
    oido_multiplier *multiplier = inputs->multipliers;
    oido_level *level = sums->levels;
    for (const oido_row_scale *row = inputs->scales, *end = row + inputs->rows; row < end; row++) {
        /* A tangent to the square root, so never below it; a dot product is at most both lengths'.
         */
        int32_t length = (row->squares * 3 >> 11) + 172;
        int32_t magnitude = (length * matrix->detail >> OIDO_LANE_SHIFT) + 2;
        oido_factor scale = oido_factor_times(row->step, matrix->scale);
        multiplier->mantissa = (int16_t)scale.mantissa;
        multiplier++->shift = (int16_t)reserve(runtime, sums, level++, magnitude, scale);
    }
}

void oido_accumulate(oido_runtime *runtime, const oido_tensor *matrix, const oido_quantized *inputs,
                     const oido_sums *sums) {
    reserve_for_product(runtime, matrix, inputs, sums);
    multiply(runtime, matrix, inputs, sums->values, true);
}

void oido_add_bias(const oido_runtime *runtime, const oido_tensor *bias, const oido_sums *sums) {
    const int16_t *addends = oido_contents(&runtime->weights, bias);
    int16_t *values = sums->values;
    for (oido_level *level = sums->levels, *end = level + sums->rows; level < end;
         level++, values += sums->width)
        runtime->kernels->add_scaled(values, addends, sums->width, bias->scale.mantissa,
                                     reserve(runtime, sums, level, INT16_MAX + 1, bias->scale));
}
