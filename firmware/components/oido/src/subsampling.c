/* Two strided convolutions and a projection, worked one output frequency at a time over a whole
 * span of frames. The first convolution's output (7 MB for 20 s) then never exists whole, and the
 * projection's weights pass once a span. */
#include "encoder.h"

#define BLOCK 16                    /* output frames whose first convolution is made at once */
#define BLOCK_STEPS (2 * BLOCK + 1) /* its time steps: neighbouring frames share one */

typedef struct {
    oido_runtime *runtime;
    const oido_tensor *first, *reduce;
    const oido_spectrogram *spectrogram;
    int32_t earliest, features; /* the frames that exist: a stream has some before 0 */
    int16_t *patches;           /* (BLOCK_STEPS, 16) */
    int16_t *steps;             /* (BLOCK_STEPS, channels), or rank once reduced */
    oido_quantized narrowed;    /* (BLOCK_STEPS, channels), to be reduced */
} first_convolution;

static int32_t inner_channels(const oido_shape *shape) {
    return shape->rank ? shape->rank : shape->channels;
}

oido_needs oido_subsampling_needs(const oido_shape *shape) {
    const int32_t step_bytes = 2 * OIDO_LANES + 3 * shape->channels + OIDO_SCALE_BYTES;
    return (oido_needs){.fixed_bytes = BLOCK_STEPS * step_bytes + 4 * OIDO_BUFFER_SLACK,
                        .frame_bytes = 3 * inner_channels(shape) + 2 * shape->channels +
                                       2 * OIDO_SCALE_BYTES + (int32_t)sizeof(oido_level)};
}

/* One band's part of each patch: the three frames around each of `count` time steps. */
OIDO_OUT_OF_LINE void gather_band(const first_convolution *conv, int32_t mel, int32_t first_step,
                                  int32_t count, int16_t *patch) {
    const oido_band band = conv->spectrogram->bands[oido_max(mel, 0)];
    const int16_t *values =
        conv->spectrogram->values + oido_max(mel, 0) * conv->spectrogram->stride;
    const int32_t first = 2 * first_step - 1, last = first + 2 * count;
    const int32_t end = mel < 0 ? first : oido_min(conv->features, last + 1);
    int16_t frames[2 * BLOCK_STEPS + 1] = {0};
    const int32_t start = oido_max(first, conv->earliest);
    int16_t *normalised = frames + (start - first);
#pragma GCC unroll 4
    for (int32_t frame = start; frame < end; frame++)
        *normalised++ = oido_band_normalise(band, values[frame]);
#pragma GCC unroll 4
    for (const int16_t *frame = frames; frame < frames + 2 * count; frame += 2, patch += OIDO_LANES)
        patch[0] = frame[0], patch[3] = frame[1], patch[6] = frame[2];
}

/* Fills `steps` with one frequency of the first convolution. Steps outside the clip are zero. */
static void convolve_steps(first_convolution *conv, int32_t frequency, int32_t first_step,
                           int32_t count) {
    oido_runtime *runtime = conv->runtime;
    for (int32_t band = 0; band < 3; band++)
        gather_band(conv, 2 * frequency - 1 + band, first_step, count, conv->patches + band);
    runtime->kernels->convolve_patches(conv->steps, conv->patches,
                                       oido_contents(&runtime->weights, conv->first), count,
                                       runtime->shape.channels, oido_power_of(conv->first->scale));
    if (conv->reduce) {
        conv->narrowed.rows = count;
        oido_quantize(runtime, &conv->narrowed, conv->steps, runtime->shape.channels);
        oido_scale_inputs(&conv->narrowed, conv->reduce->scale);
        oido_product product =
            oido_matrix_product(runtime, conv->reduce, 0, &conv->narrowed, conv->steps);
        runtime->kernels->product(&product);
    }
    const int32_t channels = inner_channels(&runtime->shape);
    if (2 * first_step < conv->earliest)
        memset(conv->steps, 0, (size_t)channels * sizeof *conv->steps);
    if (2 * (first_step + count - 1) >= conv->features)
        memset(conv->steps + (count - 1) * channels, 0, (size_t)channels * sizeof *conv->steps);
}

/* Gives each frame of a span its three time steps of one frequency, as one quantized row. */
static void make_column(first_convolution *conv, int32_t frequency, int32_t first_frame,
                        const oido_quantized *column) {
    for (int32_t row = 0; row < column->rows; row += BLOCK) {
        const oido_quantized block = {
            column->values + row * column->width, column->scales + row, NULL,
            oido_min(BLOCK, column->rows - row),  column->width,        !conv->reduce};
        convolve_steps(conv, frequency, 2 * (first_frame + row) - 1, 2 * block.rows + 1);
        oido_quantize(conv->runtime, &block, conv->steps, column->width / 3 * 2);
    }
}

const oido_tensor *oido_subsample(oido_runtime *runtime, const oido_front *front,
                                  const oido_window *window, int32_t first_row,
                                  const oido_sums *residual) {
    const oido_shape *shape = &runtime->shape;
    const oido_tensor *reduce = shape->rank ? &front->first + 1 : NULL;
    const oido_second_convolution *second =
        (const oido_second_convolution *)((reduce ? reduce : &front->first) + 1);
    const oido_tensor *projection = (const oido_tensor *)(second + 1);
    const int32_t frequencies = shape->mels / 4;
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    oido_stack *internal = &runtime->memory.internal;
    oido_enter(runtime, OIDO_STAGE_SUBSAMPLING);

    first_convolution conv = {.runtime = runtime,
                              .first = &front->first,
                              .reduce = reduce,
                              .spectrogram = window->spectrogram,
                              .earliest = window->past.continued ? -OIDO_SUBSAMPLING : 0,
                              .features = window->features};
    conv.patches = oido_take(internal, BLOCK_STEPS * 2 * OIDO_LANES);
    conv.steps = oido_take(internal, BLOCK_STEPS * 2 * shape->channels);
    conv.narrowed = oido_take_quantized(runtime, BLOCK_STEPS, shape->channels);
    for (int32_t step = 0; step < BLOCK_STEPS; step++)
        conv.patches[step * OIDO_LANES + OIDO_PATCH_TERMS - 1] = OIDO_PATCH_ONE;

    const int32_t span =
        oido_span(&runtime->memory, residual->rows, oido_subsampling_needs(shape).frame_bytes);
    oido_quantized column = oido_take_quantized(runtime, span, 3 * inner_channels(shape)), narrowed;
    oido_sums sums = {.values = oido_take_wide(runtime, span, shape->channels, &narrowed),
                      .width = shape->channels};
    sums.levels = oido_take(internal, span * (int32_t)sizeof(oido_level));

    conv.narrowed.rectified = narrowed.rectified = true;

    oido_clear(runtime, residual);
    oido_add_bias(runtime, &front->projection_bias, residual);
    for (int32_t first = 0; first < residual->rows; first += span) {
        const oido_sums part = oido_sums_part(residual, first, span);
        column.rows = sums.rows = narrowed.rows = part.rows;
        for (int32_t frequency = 0; frequency < frequencies; frequency++) {
            oido_weights_turn(&runtime->weights, &second->taps[2], &projection[frequency]);
            oido_clear(runtime, &sums);
            if (frequency > 0) /* the last frequency's upper column is this one's lower */
                oido_accumulate(runtime, &second->taps[0], &column, &sums);
            for (int32_t tap = 1; tap < 3; tap++) {
                make_column(&conv, 2 * frequency + tap - 1, first_row + first, &column);
                oido_accumulate(runtime, &second->taps[tap], &column, &sums);
            }
            oido_add_bias(runtime, &second->bias, &sums);
            /* Each of those four additions floored, and lost a half on average. */
            runtime->kernels->rectify(sums.values, sums.rows * sums.width, 2);
            oido_quantize_sums(runtime, &narrowed, &sums);

            bool more = frequency + 1 < frequencies || first + span < residual->rows;
            oido_plan_span(runtime, &second->bias, &projection[frequency], more);
            oido_accumulate(runtime, &projection[frequency], &narrowed, &part);
        }
    }
    oido_release(&runtime->memory, mark);
    return projection + frequencies;
}
