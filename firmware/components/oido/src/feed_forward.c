/* The hidden layer is made and used in slices as wide as the model, each quantized on its own. That
 * keeps it small, and keeps every sum short enough for the chip's lanes. */
#include "encoder.h"

oido_needs oido_feed_forward_needs(const oido_shape *shape) {
    return (oido_needs){.frame_bytes = 3 * shape->width + 2 * OIDO_SCALE_BYTES};
}

const oido_tensor *oido_feed_forward(oido_runtime *runtime, const oido_tensor *tensors,
                                     const oido_sums *residual) {
    const oido_shape *shape = &runtime->shape;
    const oido_module *module = (const oido_module *)tensors;
    const oido_hidden_slice *slices = (const oido_hidden_slice *)(module + 1);
    const oido_hidden_slice *last = slices + (shape->hidden - 1) / shape->width;
    const oido_mark mark = oido_mark_memory(&runtime->memory);

    int32_t span =
        oido_span(&runtime->memory, residual->rows, oido_feed_forward_needs(shape).frame_bytes);
    oido_quantized normed = oido_take_quantized(runtime, span, shape->width), narrowed;
    int16_t *hidden = oido_take_wide(runtime, span, shape->width, &narrowed);

    for (int32_t first = 0; first < residual->rows; first += span) {
        oido_sums part = oido_sums_part(residual, first, span);
        oido_plan_span(runtime, tensors, &last->down, first + span < residual->rows);
        oido_norm(runtime, &module->norm, &normed, &part);

        oido_enter(runtime, OIDO_STAGE_FEED_FORWARD);
        oido_add_bias(runtime, &module->bias, &part);
        for (const oido_hidden_slice *slice = slices; slice <= last; slice++) {
            oido_linear(runtime, &slice->up, &normed, hidden);
            oido_gate(runtime, &slice->gate, part.rows, hidden, hidden, hidden);
            narrowed.rows = part.rows, narrowed.width = slice->up.rows;
            oido_quantize(runtime, &narrowed, hidden, narrowed.width);
            oido_accumulate(runtime, &slice->down, &narrowed, &part);
        }
    }
    oido_release(&runtime->memory, mark);
    return &last->down + 1;
}
