/* The language model: a GRU over pieces. A step reads every weight, and that takes far longer than
 * the arithmetic, so several histories step together. */
#ifndef OIDO_LANGUAGE_H
#define OIDO_LANGUAGE_H

#include "layers.h"
#include "logarithm.h"

#define OIDO_LANGUAGE_BATCH 12
#define OIDO_NO_HISTORY (-1)

/* A slot holds one history: its state, then the reward for each piece that could follow it. */
typedef struct {
    const oido_language_tensors *tensors; /* NULL if the image has none */
    const int16_t *offsets;
    int16_t *slots;
    int32_t hidden, slot_values;
    int32_t weight;
} oido_language;

typedef struct {
    int16_t from; /* a slot, or OIDO_NO_HISTORY to open an utterance, whatever `piece` is */
    int16_t piece;
    int16_t to;
} oido_language_step;

int32_t oido_language_bytes(const oido_shape *shape, int32_t slots); /* of external RAM */
int32_t oido_language_working_bytes(const oido_shape *shape); /* of internal RAM, in a step */
void oido_language_open(oido_language *language, oido_runtime *runtime, const oido_header *header,
                        int32_t slots);

/* At most OIDO_LANGUAGE_BATCH steps, none to a slot that another comes from. */
void oido_language_advance(const oido_language *language, oido_runtime *runtime,
                           const oido_language_step *steps, int32_t count);

/* weight * log P(piece | history) + the piece's offset */
static inline int32_t oido_reward(const oido_language *language, int32_t slot, int32_t piece) {
    const int16_t *log_chances = language->slots + slot * language->slot_values + language->hidden;
    return (log_chances[piece] * language->weight >> OIDO_WEIGHT_BITS) + language->offsets[piece];
}

#endif
