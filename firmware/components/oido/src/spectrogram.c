#include "spectrogram.h"

#include "layers.h"

#define SYLLABLE_FRAMES 8 /* loudness is judged over this long, which evens out noise and hum */
#define EDGE_FRAMES 2     /* these overlap the padding, which makes a step of any offset */
/* 1.5 dB in the mean of all bands. Silence and hum stay under 1 dB, and speech in noise as loud as
 * itself swings 3 dB or more. Loud noise can pass, but the model finds no words in that. */
#define LEAST_SWING (1 << (OIDO_LOG_BITS - 1))

/* A stream's totals are halved at 30 s, so they follow a change of speaker and cannot overflow. */
#define MOST_COUNTED 3000

/* An odd number of cache lines, so that a frame's bands fall in different sets of the cache. */
static int32_t stride_of(const oido_shape *shape) {
    return (((shape->window_frames + 1) * OIDO_SUBSAMPLING + 31) / 32 | 1) * 32;
}

int32_t oido_spectrogram_bytes(const oido_shape *shape) {
    return (shape->mels + 1) * stride_of(shape) * (int32_t)sizeof(int16_t) +
           shape->mels * (int32_t)sizeof(oido_totals);
}

void oido_spectrogram_open(oido_spectrogram *spectrogram, const oido_shape *shape,
                           const int16_t *statistics, oido_stack *stack) {
    spectrogram->totals = oido_take(stack, oido_spectrogram_bytes(shape));
    spectrogram->values = (int16_t *)(spectrogram->totals + shape->mels) + OIDO_SUBSAMPLING;
    spectrogram->fixed = statistics && statistics[oido_padded(shape->mels)] > 0 ? statistics : NULL;
    spectrogram->mels = shape->mels;
    spectrogram->stride = stride_of(shape);
    spectrogram->capacity = shape->window_frames * OIDO_SUBSAMPLING;
}

void oido_spectrogram_start_clip(oido_spectrogram *spectrogram) {
    spectrogram->frames = spectrogram->counted = 0;
    memset(spectrogram->totals, 0, (size_t)spectrogram->mels * sizeof(oido_totals));
}

void oido_spectrogram_add(oido_spectrogram *spectrogram) {
    const int32_t mels = spectrogram->mels, stride = spectrogram->stride;
    int16_t *value = spectrogram->values + spectrogram->frames++;
    int32_t sum = 0;
#pragma GCC unroll 4
    for (int32_t mel = 0; mel < mels; mel++, value += stride)
        sum += *value;
    *value = (int16_t)(sum / mels);
}

int32_t oido_spectrogram_loudness(const oido_spectrogram *spectrogram, int32_t first,
                                  int32_t frames) {
    const int16_t *values = spectrogram->values + spectrogram->mels * spectrogram->stride + first;
    int32_t sum = 0;
    for (int32_t frame = 0; frame < frames; frame++)
        sum += values[frame];
    return sum;
}

bool oido_spectrogram_varies(const oido_spectrogram *spectrogram, int32_t frames) {
    if (frames < 2 * (EDGE_FRAMES + SYLLABLE_FRAMES))
        return false;
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int32_t first = EDGE_FRAMES; first + SYLLABLE_FRAMES + EDGE_FRAMES <= frames; first += 2) {
        int32_t level = oido_spectrogram_loudness(spectrogram, first, SYLLABLE_FRAMES);
        low = oido_min(low, level), high = oido_max(high, level);
    }
    return high - low >= LEAST_SWING * SYLLABLE_FRAMES;
}

static oido_totals with_values(oido_totals totals, const int16_t *values, int32_t count) {
#pragma GCC unroll 4
    for (const int16_t *end = values + count; values < end; values++) {
        totals.sum += *values;
        totals.squares += (uint32_t)(*values * *values);
    }
    return totals;
}

/* Deviations reach the gain in halves. */
static oido_band band_of(int32_t mean_in_eighths, oido_factor inverse_deviation) {
    return (oido_band){mean_in_eighths, oido_multiplier_of(oido_factor_shifted(
                                            inverse_deviation, OIDO_FEATURE_BITS - 1))};
}

static oido_band measured_band(oido_totals totals, int32_t count) {
    /* count * (count - 1) * variance, with a variance of at least 1 */
    int64_t spread = totals.squares * count - (int64_t)totals.sum * totals.sum;
    spread = (spread > 0 ? spread : 0) + count * count;
    oido_factor pairs = oido_factor_of((uint32_t)(count * (count - 1)));
    return band_of(totals.sum / count * 8 + totals.sum % count * 8 / count,
                   oido_factor_root(oido_factor_times(
                       pairs, oido_factor_inverse(oido_factor_of_wide((uint64_t)spread)))));
}

void oido_spectrogram_measure(oido_spectrogram *spectrogram, int32_t frames, int32_t kept) {
    const int32_t count = spectrogram->counted + kept;
    const int32_t carried = count > MOST_COUNTED ? count / 2 : count;
    for (int32_t mel = 0; mel < spectrogram->mels; mel++) {
        if (spectrogram->fixed) {
            int32_t deviation =
                oido_max(spectrogram->fixed[oido_padded(spectrogram->mels) + mel], 1);
            spectrogram->bands[mel] =
                band_of(8 * spectrogram->fixed[mel],
                        oido_factor_inverse(oido_factor_of((uint32_t)deviation)));
            continue;
        }
        const int16_t *values = spectrogram->values + mel * spectrogram->stride;
        const oido_totals totals = with_values(spectrogram->totals[mel], values, kept);
        spectrogram->bands[mel] = measured_band(with_values(totals, values + kept, frames - kept),
                                                spectrogram->counted + frames);
        spectrogram->totals[mel] =
            carried == count ? totals
                             : (oido_totals){totals.squares * carried / count,
                                             (int32_t)((int64_t)totals.sum * carried / count)};
    }
    spectrogram->counted = carried;
}

void oido_spectrogram_drop(oido_spectrogram *spectrogram, int32_t frames) {
    spectrogram->frames -= frames;
    for (int32_t row = 0; row <= spectrogram->mels; row++) {
        int16_t *values = spectrogram->values + row * spectrogram->stride - OIDO_SUBSAMPLING;
        memmove(values, values + frames,
                (size_t)(OIDO_SUBSAMPLING + spectrogram->frames) * sizeof *values);
    }
}
