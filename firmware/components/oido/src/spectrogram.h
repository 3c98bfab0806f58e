/* The log-mel frames that wait for the encoder: whether anyone speaks in them, and the
 * statistics that normalise them. */
#ifndef OIDO_SPECTROGRAM_H
#define OIDO_SPECTROGRAM_H

#include "image_format.h"
#include "memory.h"

/* See oido_band_normalise. The mean is in eighths. */
typedef struct {
    int32_t mean;
    oido_multiplier gain;
} oido_band;

typedef struct {
    int64_t squares;
    int32_t sum;
} oido_totals;

typedef struct {
    /* (mels + 1, stride): by band, as subsampling reads them. The last row is each frame's
     * loudness. In a stream, the OIDO_SUBSAMPLING frames before the first are there too. */
    int16_t *values;
    oido_totals *totals;  /* (mels): of a stream's earlier frames */
    const int16_t *fixed; /* the image's statistics, or NULL to measure them */
    oido_band bands[OIDO_MAX_MELS];
    int32_t mels, stride, capacity;
    int32_t frames;
    int32_t counted; /* frames in the totals */
} oido_spectrogram;

int32_t oido_spectrogram_bytes(const oido_shape *shape);
void oido_spectrogram_open(oido_spectrogram *spectrogram, const oido_shape *shape,
                           const int16_t *statistics, oido_stack *stack);
void oido_spectrogram_start_clip(oido_spectrogram *spectrogram);

/* Counts the frame that has been written at values + frames. */
void oido_spectrogram_add(oido_spectrogram *spectrogram);

/* The sum of these frames' loudness. */
int32_t oido_spectrogram_loudness(const oido_spectrogram *spectrogram, int32_t first,
                                  int32_t frames);

/* Speech rises and falls. Silence, hum and steady noise do not, and normalising would blow them up
 * into something that the model finds words in. */
bool oido_spectrogram_varies(const oido_spectrogram *spectrogram, int32_t frames);

/* Sets `bands` from the totals and the first `frames` frames, then adds `kept` of them to the
 * totals. */
void oido_spectrogram_measure(oido_spectrogram *spectrogram, int32_t frames, int32_t kept);

void oido_spectrogram_drop(oido_spectrogram *spectrogram, int32_t frames);

static inline int16_t oido_band_normalise(oido_band band, int32_t value) {
    int32_t deviation = oido_clamp((8 * value - band.mean) >> 2, -65535, 65535);
    return (int16_t)oido_clamp(deviation * band.gain.mantissa >> band.gain.shift, INT16_MIN,
                               INT16_MAX);
}

#endif
