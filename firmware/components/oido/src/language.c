#include "language.h"

#define ONE (1 << OIDO_STATE_BITS) /* in a state's units */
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
    return OIDO_LANGUAGE_BATCH * row_bytes + 4 * hidden + WORKING_BUFFERS * OIDO_BUFFER_SLACK;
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

typedef struct {
    const oido_kernels *kernels;
    const int16_t *ones, *gains; /* (hidden) of ONE, and of the gain that leaves a sigmoid whole */
    int32_t hidden;
} cell;

_Static_assert(OIDO_MAX_GATE_GAIN == 4095, "with the greatest gain, a sigmoid counts to 2^15");

static void add(const cell *c, int16_t *values, const int16_t *addends, int32_t sign) {
    c->kernels->add_scaled(values, addends, c->hidden, sign * INT16_MAX, 15);
}

/* values *= sigmoid(gates) */
static void gate(const cell *c, int16_t *values, const int16_t *gates) {
    c->kernels->gate(
        &(oido_gating){values, gates, c->gains, values, 1, c->hidden, OIDO_GRU_GATE_BITS, 15});
}

/* tanh x = 2 sigmoid(2x) - 1, from a gate's units to a state's */
static void squash(const cell *c, int16_t *values) {
    c->kernels->gate(&(oido_gating){c->ones, values, c->gains, values, 1, c->hidden,
                                    OIDO_GRU_GATE_BITS - 1, 14});
    add(c, values, c->ones, -1);
}

/* PyTorch's equations, from the input's product and the state's, each (reset, update, new). */
static void update_state(const cell *c, int16_t *state, int16_t *given, int16_t *held) {
    int16_t *reset = given, *update = given + c->hidden, *fresh = given + 2 * c->hidden;
    int16_t *remembered = held + 2 * c->hidden;
    add(c, reset, held, 1);
    add(c, update, held + c->hidden, 1);
    gate(c, remembered, reset);
    add(c, fresh, remembered, 1);
    squash(c, fresh);

    add(c, state, fresh, -1);
    gate(c, state, update);
    add(c, state, fresh, 1);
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
    int16_t *ones = oido_take(internal, 4 * hidden), *gains = ones + hidden;
    const cell gru = {runtime->kernels, ones, gains, hidden};

    oido_weights_reached(&runtime->weights, tensors->input.offset);
    const int8_t *embedding = oido_contents(&runtime->weights, &tensors->embedding);
    for (int32_t row = 0; row < count; row++) {
        const oido_language_step step = steps[row];
        const bool opens = step.from == OIDO_NO_HISTORY;
        const int32_t piece = opens ? tensors->embedding.rows - 1 : step.piece;
        memcpy(embedded.values + row * width, embedding + piece * width, (size_t)width);
        embedded.scales[row] =
            (oido_row_scale){tensors->embedding.scale, OIDO_NORM_LIMIT * OIDO_NORM_LIMIT};
        if (opens)
            memset(states + row * hidden, 0, state_bytes);
        else
            memcpy(states + row * hidden, language->slots + step.from * language->slot_values,
                   state_bytes);
    }
    for (int32_t i = 0; i < hidden; i++)
        ones[i] = ONE, gains[i] = OIDO_MAX_GATE_GAIN;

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
