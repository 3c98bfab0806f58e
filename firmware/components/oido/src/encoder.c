#include "encoder.h"

#define LEAST_SPAN 4

static oido_needs head_needs(const oido_shape *shape) {
    return (oido_needs){.fixed_bytes = oido_search_working_bytes(shape),
                        .frame_bytes =
                            shape->width + OIDO_SCALE_BYTES + 2 * oido_head_outputs(shape)};
}

/* The most that any module needs: of internal RAM to work in, and for its window buffers. */
static oido_mark greatest_needs(const oido_shape *shape, int32_t frames, int32_t span) {
    const oido_needs modules[] = {oido_subsampling_needs(shape), oido_feed_forward_needs(shape),
                                  oido_attention_needs(shape, frames),
                                  oido_convolution_needs(shape, frames)};
    /* The head has few weights and wide rows: short spans cost it little. */
    oido_mark most = {oido_working_bytes(head_needs(shape), LEAST_SPAN), 0};
    for (size_t i = 0; i < sizeof modules / sizeof *modules; i++) {
        most.internal = oido_max(most.internal, oido_working_bytes(modules[i], span));
        most.external = oido_max(most.external, modules[i].window_bytes);
    }
    return most;
}

static int32_t residual_bytes(const oido_shape *shape, int32_t frames) {
    return frames * (2 * shape->width + (int32_t)sizeof(oido_level));
}

oido_mark oido_encoder_least_bytes(const oido_shape *shape) {
    oido_mark least = greatest_needs(shape, shape->left_frames + shape->window_frames, LEAST_SPAN);
    least.external += residual_bytes(shape, shape->window_frames) + 2 * OIDO_BUFFER_SLACK;
    return least;
}

static void score(oido_runtime *runtime, const oido_tensor *head, const oido_sums *residual,
                  oido_search *search) {
    const oido_needs needs = head_needs(&runtime->shape);
    oido_memory less_search = runtime->memory;
    less_search.internal.used += needs.fixed_bytes;
    int32_t span = oido_span(&less_search, residual->rows, needs.frame_bytes);
    oido_quantized inputs = oido_take_quantized(runtime, span, residual->width);
    int16_t *scores = oido_take(&runtime->memory.internal, span * 2 * head->rows);

    for (int32_t first = 0; first < residual->rows; first += span) {
        oido_sums part = oido_sums_part(residual, first, span);
        oido_enter(runtime, OIDO_STAGE_HEAD);
        oido_plan_span(runtime, head, head, first + span < residual->rows);
        inputs.rows = part.rows;
        oido_quantize_sums(runtime, &inputs, &part);
        oido_linear(runtime, head, &inputs, scores);

        oido_enter(runtime, OIDO_STAGE_SEARCH);
        if (runtime->shape.joint_width > 0)
            oido_search_transduce(search, runtime, scores, part.rows);
        else
            for (int32_t row = 0; row < part.rows; row++)
                oido_search_frame(search, runtime, scores + row * head->rows);
    }
}

void oido_encode(oido_runtime *runtime, const oido_header *header, const oido_window *window,
                 oido_search *search) {
    oido_past past = window->past;
    const oido_shape *shape = &runtime->shape;
    const int32_t frames = (window->features + OIDO_SUBSAMPLING - 1) / OIDO_SUBSAMPLING;
    const oido_mark mark = oido_mark_memory(&runtime->memory);

    /* Every product adds to the residual stream, so it has the first call on internal RAM. */
    int32_t reserve = greatest_needs(shape, past.frames + frames, OIDO_GOOD_SPAN / 2).internal;
    int16_t *values = oido_take_fastest(&runtime->memory, residual_bytes(shape, frames), reserve);
    const oido_sums residual = {values, (oido_level *)(values + frames * shape->width), frames,
                                shape->width};

    const int32_t known = window->ahead.rows;
    if (known > 0) {
        memcpy(residual.values, window->ahead.values, (size_t)(known * 2 * shape->width));
        memcpy(residual.levels, window->ahead.levels, (size_t)known * sizeof(oido_level));
    }
    const oido_sums rest = oido_sums_part(&residual, known, frames);
    const oido_tensor *tensors =
        oido_subsample(runtime, oido_image_front(header), window, known, &rest);
    for (int32_t block = 0; block < shape->blocks; block++) {
        if (window->guesser && window->guesser->is_wrong(window->guesser->user)) {
            oido_release(&runtime->memory, mark);
            return;
        }
        tensors = oido_feed_forward(runtime, tensors, &residual);
        tensors = oido_attend(runtime, tensors, &past, &residual);
        tensors = oido_convolve(runtime, tensors, &past, &residual);
        tensors = oido_feed_forward(runtime, tensors, &residual);
        oido_norm_in_place(runtime, tensors++, &residual);
    }
    const oido_sums kept = oido_sums_part(&residual, 0, past.advance ? past.advance : frames);
    score(runtime, tensors, &kept, search);
    oido_release(&runtime->memory, mark);
}
