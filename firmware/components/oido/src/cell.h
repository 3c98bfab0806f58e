/* The element-wise steps of a recurrent cell, on vectors of `width` values in internal RAM. */
#ifndef OIDO_CELL_H
#define OIDO_CELL_H

#include "layers.h"

typedef struct {
    const oido_kernels *kernels;
    const int16_t *ones, *gains; /* of a state's 1, and of the gain that leaves a sigmoid whole */
    int32_t width;
} oido_cell;

_Static_assert(OIDO_MAX_GATE_GAIN == 4095, "with the greatest gain, a sigmoid counts to 2^15");

static inline int32_t oido_cell_bytes(int32_t width) {
    return 4 * width;
}

static inline oido_cell oido_take_cell(oido_runtime *runtime, int32_t width) {
    int16_t *ones = oido_take(&runtime->memory.internal, oido_cell_bytes(width));
    int16_t *gains = ones + width;
    for (int32_t i = 0; i < width; i++)
        ones[i] = 1 << OIDO_STATE_BITS, gains[i] = OIDO_MAX_GATE_GAIN;
    return (oido_cell){runtime->kernels, ones, gains, width};
}

static inline void oido_cell_add(const oido_cell *c, int16_t *values, const int16_t *addends,
                                 int32_t sign) {
    c->kernels->add_scaled(values, addends, c->width, sign * INT16_MAX, 15);
}

/* values *= sigmoid(gates) */
static inline void oido_cell_gate(const oido_cell *c, int16_t *values, const int16_t *gates) {
    c->kernels->gate(
        &(oido_gating){values, gates, c->gains, values, 1, c->width, OIDO_GRU_GATE_BITS, 15});
}

/* tanh x = 2 sigmoid(2x) - 1, from a gate's units to a state's */
static inline void oido_cell_tanh(const oido_cell *c, int16_t *outputs, const int16_t *inputs) {
    c->kernels->gate(&(oido_gating){c->ones, inputs, c->gains, outputs, 1, c->width,
                                    OIDO_GRU_GATE_BITS - 1, 14});
    oido_cell_add(c, outputs, c->ones, -1);
}

/* Sets a row of `to` from an embedding table, whose rows are ready for a product. */
static inline void oido_embed(const oido_runtime *runtime, const oido_tensor *table, int32_t index,
                              const oido_quantized *to, int32_t row) {
    const int8_t *values = oido_contents(&runtime->weights, table);
    memcpy(to->values + row * to->width, values + index * to->width, (size_t)to->width);
    to->scales[row] = (oido_row_scale){table->scale, OIDO_NORM_LIMIT * OIDO_NORM_LIMIT};
}

#endif
