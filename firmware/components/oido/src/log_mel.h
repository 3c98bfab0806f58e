/* Samples to log-mel frames, as they arrive. This is the engine's only floating point: additions
 * and multiplications in a fixed order, which IEEE 754 makes the same everywhere. */
#ifndef OIDO_LOG_MEL_H
#define OIDO_LOG_MEL_H

#include "image_format.h"

/* Room for several hops, so that the samples seldom need moving. */
#define OIDO_SAMPLE_BUFFER (OIDO_WINDOW_SAMPLES + 3 * OIDO_HOP_SAMPLES)

typedef struct {
    const oido_spectrum *spectrum;
    int32_t mels;
    float previous;  /* the last sample, before pre-emphasis */
    int32_t start;   /* of the next frame in `samples` */
    int32_t end;     /* of the samples so far */
    int32_t padding; /* zeros added after the end of the clip */
    _Alignas(16) float samples[OIDO_SAMPLE_BUFFER];
} oido_log_mel;

/* Starts a clip. */
void oido_log_mel_start(oido_log_mel *state, const oido_spectrum *spectrum, int32_t mels);

/* Takes samples until a frame is ready, and returns how many. */
int32_t oido_log_mel_push(oido_log_mel *state, const int16_t *samples, size_t count);

static inline bool oido_log_mel_ready(const oido_log_mel *state) {
    return state->end - state->start == OIDO_WINDOW_SAMPLES;
}

/* After the last sample: completes the next frame with zeros, or returns false if none is due. */
bool oido_log_mel_pad(oido_log_mel *state);

/* Computes the frame that is ready, writing its bands `stride` values apart. */
void oido_log_mel_frame(oido_log_mel *state, const oido_kernels *kernels,
                        oido_spectrum_scratch *scratch, int16_t *bands, int32_t stride);

#endif
