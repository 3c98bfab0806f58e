#include "spectrogram.h"

#include "layers.h"
#include "log_mel.h"

#define PAUSE_FRAMES 32   /* a pause is judged over this long */
#define SYLLABLE_FRAMES 8 /* and loudness over this long, which evens out noise and hum */
#define EDGE_FRAMES 2     /* these overlap the padding, which makes a step of any offset */
/* 1.5 dB in the mean of all bands. Steady noise stays under 1 dB; speech in noise as loud as itself
 * is well above. */
#define LEAST_SWING (1 << (OIDO_LOG_BITS - 1))

/* An odd number of cache lines, so that a frame's bands fall in different sets of the cache. */
static int32_t stride_of(const oido_shape *shape) {
    return ((shape->window_frames * OIDO_SUBSAMPLING + 31) / 32 | 1) * 32;
}

int32_t oido_spectrogram_bytes(const oido_shape *shape) {
    return (shape->mels + 1) * stride_of(shape) * (int32_t)sizeof(int16_t);
}

void oido_spectrogram_open(oido_spectrogram *spectrogram, const oido_shape *shape,
                           oido_stack *stack) {
    spectrogram->values = oido_take(stack, oido_spectrogram_bytes(shape));
    spectrogram->mels = shape->mels;
    spectrogram->stride = stride_of(shape);
    spectrogram->capacity = shape->window_frames * OIDO_SUBSAMPLING;
    spectrogram->frames = 0;
}

void oido_spectrogram_add(oido_spectrogram *spectrogram) {
    const int32_t mels = spectrogram->mels, stride = spectrogram->stride;
    int16_t *value = spectrogram->values + spectrogram->frames++;
    int32_t sum = 0;
    for (int32_t mel = 0; mel < mels; mel++, value += stride)
        sum += *value;
    *value = (int16_t)(sum / mels);
}

static int32_t loudness(const oido_spectrogram *spectrogram, int32_t first, int32_t frames) {
    const int16_t *values = spectrogram->values + spectrogram->mels * spectrogram->stride + first;
    int32_t sum = 0;
    for (int32_t frame = 0; frame < frames; frame++)
        sum += values[frame];
    return sum;
}

int32_t oido_spectrogram_pause(const oido_spectrogram *spectrogram) {
    int32_t best = 0, quietest = INT32_MAX;
    int32_t middle = spectrogram->frames / 2 & -OIDO_SUBSAMPLING;
    for (int32_t cut = middle; cut + PAUSE_FRAMES / 2 <= spectrogram->frames;
         cut += OIDO_SUBSAMPLING) {
        int32_t level = loudness(spectrogram, cut - PAUSE_FRAMES / 2, PAUSE_FRAMES);
        if (level <= quietest)
            best = cut, quietest = level;
    }
    return best;
}

bool oido_spectrogram_varies(const oido_spectrogram *spectrogram, int32_t frames) {
    if (frames < 2 * (EDGE_FRAMES + SYLLABLE_FRAMES))
        return false;
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int32_t first = EDGE_FRAMES; first + SYLLABLE_FRAMES + EDGE_FRAMES <= frames; first += 2) {
        int32_t level = loudness(spectrogram, first, SYLLABLE_FRAMES);
        low = oido_min(low, level), high = oido_max(high, level);
    }
    return high - low >= LEAST_SWING * SYLLABLE_FRAMES;
}

void oido_spectrogram_measure(oido_spectrogram *spectrogram, int32_t frames) {
    oido_factor pairs = oido_factor_of((uint32_t)(frames * (frames - 1)));
    for (int32_t mel = 0; mel < spectrogram->mels; mel++) {
        const int16_t *values = spectrogram->values + mel * spectrogram->stride;
        int32_t sum = 0;
        int64_t squares = 0;
        for (int32_t frame = 0; frame < frames; frame++) {
            sum += values[frame];
            squares += values[frame] * values[frame];
        }
        /* frames * (frames - 1) * variance, with a variance of at least 1 */
        int64_t spread = squares * frames - (int64_t)sum * sum + frames * frames;
        oido_factor gain = oido_factor_root(
            oido_factor_times(pairs, oido_factor_inverse(oido_factor_of_wide((uint64_t)spread))));
        /* Deviations come in halves. */
        spectrogram->bands[mel] = (oido_band){
            8 * sum / frames, oido_multiplier_of(oido_factor_shifted(gain, OIDO_FEATURE_BITS - 1))};
    }
}

void oido_spectrogram_drop(oido_spectrogram *spectrogram, int32_t frames) {
    spectrogram->frames -= frames;
    for (int32_t row = 0; row <= spectrogram->mels; row++) {
        int16_t *values = spectrogram->values + row * spectrogram->stride;
        memmove(values, values + frames, (size_t)spectrogram->frames * sizeof *values);
    }
}
