/* What a stream remembers from step to step: for each block, the latest keys and values and the
 * depthwise convolution's latest inputs. A whole utterance is one step with no past. */
#ifndef OIDO_PAST_H
#define OIDO_PAST_H

#include "image_format.h"

typedef struct {
    uint8_t *memory; /* the next module's part; each moves it on */
    int32_t frames;  /* keys remembered: at most left_frames, and 0 at the start of a stream */
    int32_t advance; /* this step's frames that join the past; 0 if no step follows */
    bool continued;  /* a step came before */
} oido_past;

static inline int32_t oido_attention_past_bytes(const oido_shape *shape) {
    return 2 * shape->left_frames * shape->heads * shape->head_width;
}

static inline int32_t oido_convolution_past_bytes(const oido_shape *shape) {
    return shape->chunk_frames ? shape->taps / 2 * 2 * shape->width : 0;
}

static inline int32_t oido_past_bytes(const oido_shape *shape) {
    return shape->blocks * (oido_attention_past_bytes(shape) + oido_convolution_past_bytes(shape));
}

#endif
