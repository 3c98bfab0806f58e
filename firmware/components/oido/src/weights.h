/* Where weights are read from, and the preloading that hides the wait for them.
 *
 * PSRAM is nearly three times as fast as flash, so the front of the image is copied to whatever
 * PSRAM is spare. Tensors lie in the order of use, so reading ahead means reading on.
 */
#ifndef OIDO_WEIGHTS_H
#define OIDO_WEIGHTS_H

#include "image_format.h"
#include "memory.h"

/* A matrix is worked through in slabs of about this size. One slab, the read-ahead and the
 * activations that live in PSRAM must share a 64 KiB cache. */
#define OIDO_SLAB_BYTES (12 * 1024)

typedef struct {
    const oido_config *config;
    const uint8_t *image, *copy;
    uint32_t image_bytes, copy_bytes;
    uint32_t requested;          /* where the last preload ended */
    uint32_t turn_from, turn_to; /* see oido_weights_turn */
} oido_weights;

/* Copies whole tensors into `spare` bytes of `stack`, as many as fit. */
void oido_weights_open(oido_weights *weights, const oido_header *header, const oido_config *config,
                       oido_stack *stack, int32_t spare);

static inline const void *oido_contents(const oido_weights *weights, const oido_tensor *tensor) {
    return (tensor->offset < weights->copy_bytes ? weights->copy : weights->image) + tensor->offset;
}

/* Work starts on the bytes before offset `end`: fetch the ones that follow. */
void oido_weights_reached(oido_weights *weights, uint32_t end);

/* Says that `next` is used after `last`, where a loop leaves the image's order. */
void oido_weights_turn(oido_weights *weights, const oido_tensor *last, const oido_tensor *next);

#endif
