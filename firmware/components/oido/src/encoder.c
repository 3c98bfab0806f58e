#include "encoder.h"

static oido_needs head_needs(const oido_shape *shape) {
    return (oido_needs){.fixed_bytes = oido_search_working_bytes(shape),
                        .frame_bytes =
                            shape->width + OIDO_SCALE_BYTES + 2 * oido_head_outputs(shape)};
}

oido_mark oido_greatest_needs(const oido_needs *modules, size_t count, int32_t span) {
    oido_mark most = {0, 0};
    for (const oido_needs *module = modules; module < modules + count; module++) {
        most.internal = oido_max(most.internal, oido_working_bytes(*module, span));
        most.external = oido_max(most.external, module->window_bytes);
    }
    return most;
}

static oido_mark greatest_needs(const oido_shape *shape, int32_t frames, int32_t span) {
    const oido_needs modules[] = {oido_subsampling_needs(shape), oido_feed_forward_needs(shape),
                                  oido_attention_needs(shape, frames),
                                  oido_convolution_needs(shape, frames)};
    oido_mark most = oido_greatest_needs(modules, sizeof modules / sizeof *modules, span);
    /* The head has few weights and wide rows: short spans cost it little. */
    most.internal = oido_max(most.internal, oido_working_bytes(head_needs(shape), OIDO_LEAST_SPAN));
    return most;
}

oido_mark oido_encoder_least_bytes(const oido_shape *shape) {
    oido_mark least =
        greatest_needs(shape, shape->left_frames + shape->window_frames, OIDO_LEAST_SPAN);
    least.external += oido_residual_bytes(shape, shape->window_frames) + 2 * OIDO_BUFFER_SLACK;
    if (shape->enhancer_blocks == 0)
        return least;
    const oido_mark enhancer = oido_enhancer_least_bytes(shape);
    return (oido_mark){oido_max(least.internal, enhancer.internal),
                       oido_max(least.external, enhancer.external) + oido_enhanced_bytes(shape)};
}

oido_sums oido_take_residual(oido_runtime *runtime, const oido_window *window, int32_t reserve) {
    const int32_t frames = oido_window_frames(window), width = runtime->shape.width;
    int16_t *values =
        oido_take_fastest(&runtime->memory, oido_residual_bytes(&runtime->shape, frames), reserve);
    return (oido_sums){values, (oido_level *)(values + frames * width), frames, width};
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
    const int32_t frames = oido_window_frames(window);
    const oido_mark mark = oido_mark_memory(&runtime->memory);

    oido_window heard = *window;
    if (shape->enhancer_blocks > 0)
        heard.spectrogram = oido_enhance(runtime, header, window);
    const oido_sums residual = oido_take_residual(
        runtime, window, greatest_needs(shape, past.frames + frames, OIDO_GOOD_SPAN / 2).internal);

    const int32_t known = window->ahead.rows;
    if (known > 0) {
        memcpy(residual.values, window->ahead.values, (size_t)(known * 2 * shape->width));
        memcpy(residual.levels, window->ahead.levels, (size_t)known * sizeof(oido_level));
    }
    const oido_sums rest = oido_sums_part(&residual, known, frames);
    const oido_tensor *tensors =
        oido_subsample(runtime, oido_image_front(header), &heard, known, &rest);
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
