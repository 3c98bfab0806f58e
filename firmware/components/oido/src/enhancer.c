/* Takes noise and echo out of an utterance's features, before the encoder hears them. It is made of
 * the encoder's own modules, at a size of its own. */
#include "encoder.h"

/* A span's rows, gates and addends, and its normed residual. The other end needs less. */
static oido_needs output_needs(const oido_shape *shape) {
    return (oido_needs){.frame_bytes =
                            6 * oido_enhancer_row(shape) + shape->width + OIDO_SCALE_BYTES};
}

static oido_mark greatest_needs(const oido_shape *own, int32_t frames, int32_t span) {
    const oido_needs modules[] = {output_needs(own), oido_feed_forward_needs(own),
                                  oido_convolution_needs(own, frames)};
    return oido_greatest_needs(modules, sizeof modules / sizeof *modules, span);
}

int32_t oido_enhanced_bytes(const oido_shape *shape) {
    return (int32_t)sizeof(oido_spectrogram) + oido_spectrogram_bytes(shape) +
           2 * OIDO_BUFFER_SLACK;
}

oido_mark oido_enhancer_least_bytes(const oido_shape *shape) {
    oido_shape own = *shape;
    oido_become_enhancer(&own);
    oido_mark least = greatest_needs(&own, own.window_frames, OIDO_LEAST_SPAN);
    least.external += oido_residual_bytes(&own, own.window_frames) + 2 * OIDO_BUFFER_SLACK;
    return least;
}

/* The normalised frames from `first` to `end`, (frames, mels), with zeros from `features` on. */
static void gather(const oido_spectrogram *heard, int32_t first, int32_t end, int32_t features,
                   int16_t *rows) {
    const int32_t mels = heard->mels, real = oido_min(end, features) - first;
    for (int32_t mel = 0; mel < mels; mel++) {
        const oido_band band = heard->bands[mel];
        const int16_t *from = heard->values + mel * heard->stride + first;
        for (int16_t *to = rows + mel, *stop = to + real * mels; to < stop; to += mels)
            *to = oido_band_normalise(band, *from++);
    }
    memset(rows + real * mels, 0, (size_t)((end - first - real) * mels) * sizeof *rows);
}

static void take_in(oido_runtime *runtime, const oido_enhancer_input *layer,
                    const oido_window *window, const oido_sums *residual) {
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    const int32_t row = oido_enhancer_row(&runtime->shape);
    const int32_t span = oido_span(&runtime->memory, residual->rows, 2 * row + OIDO_SCALE_BYTES);
    oido_quantized narrowed;
    int16_t *rows = oido_take_wide(runtime, span, row, &narrowed);

    oido_clear(runtime, residual);
    oido_add_bias(runtime, &layer->bias, residual);
    for (int32_t first = 0; first < residual->rows; first += span) {
        const oido_sums part = oido_sums_part(residual, first, span);
        oido_plan_span(runtime, &layer->weights, &layer->weights, first + span < residual->rows);
        gather(window->spectrogram, first * OIDO_SUBSAMPLING,
               (first + part.rows) * OIDO_SUBSAMPLING, window->features, rows);
        narrowed.rows = part.rows;
        oido_quantize(runtime, &narrowed, rows, row);
        oido_accumulate(runtime, &layer->weights, &narrowed, &part);
    }
    oido_release(&runtime->memory, mark);
}

static void give_out(oido_runtime *runtime, const oido_enhancer_output *layer,
                     const oido_window *window, const oido_sums *residual,
                     oido_spectrogram *result) {
    const int32_t row = oido_enhancer_row(&runtime->shape), mels = result->mels;
    const int32_t span =
        oido_span(&runtime->memory, residual->rows, output_needs(&runtime->shape).frame_bytes);
    oido_quantized normed = oido_take_quantized(runtime, span, residual->width);
    int16_t *rows = oido_take(&runtime->memory.internal, 3 * span * 2 * row);
    int16_t *gated = rows + span * row, *addends = gated + span * row;

    for (int32_t first = 0; first < residual->rows; first += span) {
        const oido_sums part = oido_sums_part(residual, first, span);
        const int32_t start = first * OIDO_SUBSAMPLING, frames = part.rows * OIDO_SUBSAMPLING;
        oido_plan_span(runtime, &layer->norm, &layer->addends, first + span < residual->rows);
        oido_norm(runtime, &layer->norm, &normed, &part);

        oido_enter(runtime, OIDO_STAGE_SUBSAMPLING);
        gather(window->spectrogram, start, start + frames, window->features, rows);
        oido_linear(runtime, &layer->gates, &normed, gated);
        oido_gate(runtime, &layer->gate, part.rows, rows, gated, gated);
        oido_linear(runtime, &layer->addends, &normed, addends);
        /* A quarter of the sum fits 16 bits, and measuring takes the scale out. */
        for (int32_t mel = 0; mel < mels; mel++) {
            int16_t *to = result->values + mel * result->stride + start;
            for (int32_t from = mel; from < frames * mels; from += mels)
                *to++ = (int16_t)((rows[from] + gated[from] + addends[from]) >> 2);
        }
    }
}

const oido_spectrogram *oido_enhance(oido_runtime *runtime, const oido_header *header,
                                     const oido_window *window) {
    oido_shape *shape = &runtime->shape;
    oido_spectrogram *result = oido_take(&runtime->memory.external, sizeof *result);
    oido_spectrogram_open(result, shape, NULL, &runtime->memory.external);
    oido_spectrogram_start_clip(result);

    const oido_mark mark = oido_mark_memory(&runtime->memory);
    const oido_enhancer_input *input = oido_image_enhancer(header);
    oido_become_enhancer(shape);
    const oido_mark needs = greatest_needs(shape, oido_window_frames(window), OIDO_GOOD_SPAN / 2);
    const oido_sums residual = oido_take_residual(runtime, window, needs.internal);
    oido_enter(runtime, OIDO_STAGE_SUBSAMPLING);
    take_in(runtime, input, window, &residual);
    const oido_tensor *tensors = (const oido_tensor *)(input + 1);
    oido_past none = window->past;
    for (int32_t block = 0; block < shape->blocks; block++) {
        tensors = oido_convolve(runtime, tensors, &none, &residual);
        tensors = oido_feed_forward(runtime, tensors, &residual);
    }
    give_out(runtime, (const oido_enhancer_output *)tensors, window, &residual, result);
    *shape = header->shape;
    oido_release(&runtime->memory, mark);

    oido_spectrogram_measure(result, window->features, 0);
    return result;
}
