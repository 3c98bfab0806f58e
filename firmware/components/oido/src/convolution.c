/* The convolution module: GLU, a depthwise convolution in 16 bits, SiLU and a projection. */
#include "encoder.h"

oido_needs oido_convolution_needs(const oido_shape *shape, int32_t frames) {
    /* One row more than the padding, for the kernel to read past. */
    return (oido_needs){.window_bytes = (frames + shape->taps) * 2 * shape->width,
                        .frame_bytes = 5 * shape->width + OIDO_SCALE_BYTES};
}

static void gate_all(oido_runtime *runtime, const oido_convolution *layer,
                     const oido_sums *residual, int32_t frame_bytes, int16_t *gated) {
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    const int32_t width = residual->width,
                  span = oido_span(&runtime->memory, residual->rows, frame_bytes);
    oido_quantized normed = oido_take_quantized(runtime, span, width);
    int16_t *values = oido_take(&runtime->memory.internal, span * 2 * width);
    int16_t *gates = oido_take(&runtime->memory.internal, span * 2 * width);

    for (int32_t first = 0; first < residual->rows; first += span) {
        oido_sums part = oido_sums_part(residual, first, span);
        oido_plan_span(runtime, &layer->module.norm, &layer->gates, first + span < residual->rows);
        oido_norm(runtime, &layer->module.norm, &normed, &part);

        oido_enter(runtime, OIDO_STAGE_CONVOLUTION);
        oido_linear(runtime, &layer->values, &normed, values);
        oido_linear(runtime, &layer->gates, &normed, gates);
        oido_gate(runtime, &layer->gate, part.rows, values, gates, gated + first * width);
    }
    oido_release(&runtime->memory, mark);
}

static void filter_all(oido_runtime *runtime, const oido_convolution *layer, const int16_t *padded,
                       const oido_sums *residual) {
    const int32_t width = residual->width;
    const int32_t span = oido_span(&runtime->memory, residual->rows, 2 * width + OIDO_SCALE_BYTES);
    oido_quantized narrowed;
    int16_t *hidden = oido_take_wide(runtime, span, width, &narrowed);

    for (int32_t first = 0; first < residual->rows; first += span) {
        oido_sums part = oido_sums_part(residual, first, span);
        oido_plan_span(runtime, &layer->depthwise, &layer->project, first + span < residual->rows);
        oido_weights_reached(&runtime->weights, layer->activation.offset);
        runtime->kernels->depthwise(&(oido_depthwise){
            padded + first * width, oido_contents(&runtime->weights, &layer->depthwise), hidden,
            part.rows, width, runtime->shape.taps, oido_power_of(layer->depthwise.scale)});
        oido_gate(runtime, &layer->activation, part.rows, hidden, hidden, hidden);
        narrowed.rows = part.rows;
        oido_quantize(runtime, &narrowed, hidden, width);
        oido_add_bias(runtime, &layer->module.bias, &part);
        oido_accumulate(runtime, &layer->project, &narrowed, &part);
    }
}

const oido_tensor *oido_convolve(oido_runtime *runtime, const oido_tensor *tensors, oido_past *past,
                                 const oido_sums *residual) {
    const oido_convolution *layer = (const oido_convolution *)tensors;
    const oido_needs needs = oido_convolution_needs(&runtime->shape, residual->rows);
    const oido_mark mark = oido_mark_memory(&runtime->memory);

    /* (margin + frames + margin, width) */
    int16_t *padded = oido_take_fastest(&runtime->memory, needs.window_bytes,
                                        oido_working_bytes(needs, OIDO_GOOD_SPAN));
    const int32_t margin = runtime->shape.taps / 2 * residual->width;
    const size_t margin_bytes = (size_t)margin * sizeof *padded;
    if (past->continued)
        memcpy(padded, past->memory, margin_bytes);
    else
        memset(padded, 0, margin_bytes);
    memset(padded + margin + residual->rows * residual->width, 0, margin_bytes);

    gate_all(runtime, layer, residual, needs.frame_bytes, padded + margin);
    if (past->advance)
        memcpy(past->memory, padded + past->advance * residual->width, margin_bytes);
    past->memory += oido_convolution_past_bytes(&runtime->shape);

    filter_all(runtime, layer, padded, residual);
    oido_release(&runtime->memory, mark);
    return (const oido_tensor *)(layer + 1);
}
