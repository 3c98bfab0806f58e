/* A transducer's prediction network, an LSTM over the pieces so far, and its joint network. */
#ifndef OIDO_TRANSDUCER_H
#define OIDO_TRANSDUCER_H

#include "layers.h"

/* The joint waits for its weights, so scoring this many frames takes no longer than scoring one. */
#define OIDO_JOINT_BATCH 16

typedef struct {
    const oido_transducer_tensors *tensors; /* NULL for a CTC model */
    int16_t *memory;                        /* the LSTM's output and cell, then the prediction */
    int32_t due; /* the piece that the LSTM has yet to take, or -1; the blank opens a clip */
} oido_transducer;

int32_t oido_transducer_bytes(const oido_shape *shape);         /* of external RAM */
int32_t oido_transducer_working_bytes(const oido_shape *shape); /* of internal RAM, to join */
void oido_transducer_open(oido_transducer *transducer, oido_runtime *runtime,
                          const oido_header *header);

static inline void oido_transducer_start(oido_transducer *transducer) {
    if (transducer->tensors)
        transducer->due = transducer->tensors->embedding.rows - 1;
}

/* Scores (count, padded classes) for at most OIDO_JOINT_BATCH of the head's (count, joint) frames,
 * all after the same pieces. */
void oido_transducer_join(oido_transducer *transducer, oido_runtime *runtime, const int16_t *frames,
                          int32_t count, int16_t *scores);

#endif
