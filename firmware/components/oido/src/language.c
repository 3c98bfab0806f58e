#include "language.h"

#include "cell.h"

#define WORKING_BUFFERS 7

static int32_t padded_pieces(const oido_shape *shape) {
    return oido_padded(shape->classes - 1);
}

/* The gates' two products, and later the output's, share a buffer. */
static int32_t product_values(const oido_shape *shape) {
    return oido_max(6 * shape->language_hidden, padded_pieces(shape));
}

int32_t oido_language_bytes(const oido_shape *shape, int32_t slots) {
    if (shape->language_hidden == 0)
        return 0;
    return slots * 2 * (shape->language_hidden + padded_pieces(shape)) + OIDO_BUFFER_SLACK;
}

int32_t oido_language_working_bytes(const oido_shape *shape) {
    const int32_t hidden = shape->language_hidden;
    const int32_t row_bytes =
        shape->language_embedding + 3 * hidden + 2 * OIDO_SCALE_BYTES + 2 * product_values(shape);
    if (hidden == 0)
        return 0;
    return OIDO_LANGUAGE_BATCH * row_bytes + oido_cell_bytes(hidden) +
           WORKING_BUFFERS * OIDO_BUFFER_SLACK;
}

void oido_language_open(oido_language *language, oido_runtime *runtime, const oido_header *header,
                        int32_t slots) {
    const oido_shape *shape = &runtime->shape;
    *language = (oido_language){0};
    if (shape->language_hidden == 0)
        return;
    language->tensors = (const oido_language_tensors *)oido_directory(header);
    language->offsets = oido_contents(&runtime->weights, &language->tensors->offsets);
    language->hidden = shape->language_hidden;
    language->slot_values = shape->language_hidden + padded_pieces(shape);
    language->slots = oido_take(&runtime->memory.external, slots * 2 * language->slot_values);
    language->weight = shape->language_weight;
}

/* PyTorch's equations, from the input's product and the state's, each (reset, update, new). */
static void update_state(const oido_cell *c, int16_t *state, int16_t *given, int16_t *held) {
    int16_t *reset = given, *update = given + c->width, *fresh = given + 2 * c->width;
    int16_t *remembered = held + 2 * c->width;
    oido_cell_add(c, reset, held, 1);
    oido_cell_add(c, update, held + c->width, 1);
    oido_cell_gate(c, remembered, reset);
    oido_cell_add(c, fresh, remembered, 1);
    oido_cell_tanh(c, fresh, fresh);

    oido_cell_add(c, state, fresh, -1);
    oido_cell_gate(c, state, update);
    oido_cell_add(c, state, fresh, 1);
}

/* Overwrites the logits. */
static void log_softmax(const oido_kernels *kernels, int16_t *outputs, int16_t *logits,
                        int32_t length) {
    const int32_t highest = kernels->highest(logits, length);
    memcpy(outputs, logits, 2 * (size_t)length);
    const int32_t sum = kernels->exponentiate(logits, length, highest);
    const int32_t normaliser = highest + oido_log((uint32_t)sum);
    for (int32_t i = 0; i < length; i++)
        outputs[i] = (int16_t)oido_max(outputs[i] - normaliser, INT16_MIN);
}

void oido_language_advance(const oido_language *language, oido_runtime *runtime,
                           const oido_language_step *steps, int32_t count) {
    const oido_language_tensors *tensors = language->tensors;
    const int32_t hidden = language->hidden, width = tensors->embedding.columns;
    const size_t state_bytes = 2 * (size_t)hidden;
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    oido_stack *internal = &runtime->memory.internal;
    const oido_quantized embedded = oido_take_quantized(runtime, count, width);
    const oido_quantized narrowed = oido_take_quantized(runtime, count, hidden);
    int16_t *states = oido_take(internal, count * 2 * hidden);
    int16_t *given = oido_take(internal, count * 2 * product_values(&runtime->shape));
    int16_t *held = given + count * 3 * hidden, *logits = given;
    const oido_cell gru = oido_take_cell(runtime, hidden);

    oido_weights_reached(&runtime->weights, tensors->input.offset);
    for (int32_t row = 0; row < count; row++) {
        const oido_language_step step = steps[row];
        const bool opens = step.from == OIDO_NO_HISTORY;
        const int32_t piece = opens ? tensors->embedding.rows - 1 : step.piece;
        oido_embed(runtime, &tensors->embedding, piece, &embedded, row);
        if (opens)
            memset(states + row * hidden, 0, state_bytes);
        else
            memcpy(states + row * hidden, language->slots + step.from * language->slot_values,
                   state_bytes);
    }

    oido_linear(runtime, &tensors->input, &embedded, given);
    oido_quantize(runtime, &narrowed, states, hidden);
    oido_linear(runtime, &tensors->recurrent, &narrowed, held);
    for (int32_t row = 0; row < count; row++)
        update_state(&gru, states + row * hidden, given + row * 3 * hidden,
                     held + row * 3 * hidden);
    oido_quantize(runtime, &narrowed, states, hidden);
    oido_linear(runtime, &tensors->output, &narrowed, logits);

    for (int32_t row = 0; row < count; row++) {
        int16_t *slot = language->slots + steps[row].to * language->slot_values;
        memcpy(slot, states + row * hidden, state_bytes);
        log_softmax(runtime->kernels, slot + hidden, logits + row * tensors->output.rows,
                    tensors->output.rows);
    }
    oido_release(&runtime->memory, mark);
}
