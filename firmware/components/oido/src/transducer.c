#include "transducer.h"

#include "cell.h"

#define GATES 4 /* input, forget, cell, output */
#define WORKING_BUFFERS 6

static int32_t memory_bytes(const oido_shape *shape) {
    return 2 * (2 * shape->lstm_width + shape->joint_width);
}

int32_t oido_transducer_bytes(const oido_shape *shape) {
    return memory_bytes(shape) + OIDO_BUFFER_SLACK;
}

int32_t oido_transducer_working_bytes(const oido_shape *shape) {
    const int32_t width = shape->lstm_width, joint = shape->joint_width;
    const int32_t to_predict =
        oido_cell_bytes(width) + width + OIDO_SCALE_BYTES + 4 * GATES * width;
    const int32_t to_join = joint + OIDO_JOINT_BATCH * (2 * joint + OIDO_SCALE_BYTES);
    return oido_max(to_predict, to_join) + WORKING_BUFFERS * OIDO_BUFFER_SLACK;
}

void oido_transducer_open(oido_transducer *transducer, oido_runtime *runtime,
                          const oido_header *header) {
    *transducer = (oido_transducer){0};
    if (runtime->shape.joint_width == 0)
        return;
    transducer->tensors = (const oido_transducer_tensors *)oido_directory(header);
    transducer->memory = oido_take(&runtime->memory.external, memory_bytes(&runtime->shape));
}

/* PyTorch's equations. The cell has the gates' fraction bits, so it saturates at +-64. */
static void update_state(const oido_cell *c, int16_t *output, int16_t *cell, int16_t *gates) {
    const int32_t finer = OIDO_STATE_BITS - OIDO_GRU_GATE_BITS;
    const int16_t *admit = gates, *keep = gates + c->width, *show = gates + 3 * c->width;
    int16_t *fresh = gates + 2 * c->width;
    oido_cell_tanh(c, fresh, fresh);
    oido_cell_gate(c, fresh, admit);
    oido_cell_gate(c, cell, keep);
    /* The kernels floor, and a cell that forgets nothing would pile that error up. */
    for (int32_t i = 0; i < c->width; i++)
        cell[i] = (int16_t)oido_clamp(cell[i] + ((fresh[i] + (1 << finer) / 2) >> finer),
                                      -INT16_MAX, INT16_MAX);
    oido_cell_tanh(c, output, cell);
    oido_cell_gate(c, output, show);
}

static void predict(const oido_transducer *transducer, oido_runtime *runtime) {
    const oido_transducer_tensors *tensors = transducer->tensors;
    const int32_t width = runtime->shape.lstm_width;
    int16_t *output = transducer->memory, *cell = output + width, *prediction = cell + width;
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    const oido_cell lstm = oido_take_cell(runtime, width);
    const oido_quantized row = oido_take_quantized(runtime, 1, width);
    int16_t *given = oido_take(&runtime->memory.internal, 4 * GATES * width);
    int16_t *held = given + GATES * width;

    oido_embed(runtime, &tensors->embedding, transducer->due, &row, 0);
    oido_weights_reached(&runtime->weights, tensors->input.offset);
    if (transducer->due == runtime->shape.classes - 1)
        memset(transducer->memory, 0, (size_t)memory_bytes(&runtime->shape));
    oido_linear(runtime, &tensors->input, &row, given);
    oido_quantize(runtime, &row, output, width);
    oido_linear(runtime, &tensors->recurrent, &row, held);
    for (int32_t gate = 0; gate < GATES; gate++)
        oido_cell_add(&lstm, given + gate * width, held + gate * width, 1);
    update_state(&lstm, output, cell, given);
    oido_quantize(runtime, &row, output, width);
    oido_linear(runtime, &tensors->prediction, &row, prediction);
    oido_release(&runtime->memory, mark);
}

void oido_transducer_join(oido_transducer *transducer, oido_runtime *runtime, const int16_t *frames,
                          int32_t count, int16_t *scores) {
    const oido_transducer_tensors *tensors = transducer->tensors;
    oido_weights_turn(&runtime->weights, &tensors->output, &tensors->input);
    if (transducer->due >= 0)
        predict(transducer, runtime);
    transducer->due = -1;

    const int32_t width = runtime->shape.joint_width;
    const int16_t *prediction = transducer->memory + 2 * runtime->shape.lstm_width;
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    oido_quantized narrowed;
    int16_t *hidden = oido_take_wide(runtime, count, width, &narrowed);
    memcpy(hidden, frames, 2 * (size_t)(count * width));
    for (int32_t row = 0; row < count; row++)
        runtime->kernels->add_scaled(hidden + row * width, prediction, width, INT16_MAX, 15);
    runtime->kernels->rectify(hidden, count * width, 0);
    narrowed.rectified = true;
    oido_quantize(runtime, &narrowed, hidden, width);
    oido_linear(runtime, &tensors->output, &narrowed, scores);
    oido_release(&runtime->memory, mark);
}
