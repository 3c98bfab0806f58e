/* The vector kernels. kernels/portable defines their arithmetic; every other set gives its bits.
 *
 * Unless stated, pointers and strides are multiples of 16 bytes, and lengths are positive multiples
 * of OIDO_LANES. Strides are in bytes. Right shifts floor, and sat16 clamps to an int16. A kernel
 * may read, and ignore, OIDO_OVERREAD bytes past any input.
 */
#ifndef OIDO_KERNELS_H
#define OIDO_KERNELS_H

#include "factor.h"

#include <stdbool.h>

#define OIDO_LANES 16
#define OIDO_OVERREAD 64

/* The chip sums int8 products in 20-bit lanes that clamp silently, starting from 8 to round. No
 * partial sum's magnitude may pass this. */
#define OIDO_LANE_LIMIT 524279
/* Its square root: weights and inputs that are each no longer than this are safe together. */
#define OIDO_NORM_LIMIT 724
/* Bits of a lane that are dropped to make it an int16. */
#define OIDO_LANE_SHIFT 4
/* A patch is 3x3 features, then the input that multiplies the bias, then padding. */
#define OIDO_PATCH_TERMS 10
/* The chip's 40-bit accumulator holds this many squares of any int16. */
#define OIDO_MOMENTS_LIMIT 496

/* mantissa / 2^shift, as the product kernel reads it: mantissa >= 0, shift 0..31. */
typedef struct {
    int16_t mantissa;
    int16_t shift;
} oido_multiplier;

/* For each row, and each group of 16 outputs:
 *     sum    = (inputs . weights + 8) >> OIDO_LANE_SHIFT
 *     scale  = gain * mantissa >> 15
 *     output = sat16(sat16(sum * scale >> shift) + addend)
 * Inputs are within +-127 and gains are not negative. Addends may be the outputs themselves. */
typedef struct {
    const int8_t *inputs;               /* (rows, terms) */
    const oido_multiplier *multipliers; /* (rows), 4-byte aligned */
    const int8_t *weights;              /* (groups, terms, 16) */
    const int16_t *gains;               /* (groups, 16) */
    const int16_t *addends;             /* (rows, groups, 16) */
    int16_t *outputs;                   /* (rows, groups * 16) */
    int32_t rows, groups, terms;
    int32_t output_stride, addend_stride;                                /* from row to row */
    int32_t weight_group_stride, gain_group_stride, addend_group_stride; /* from group to group */
} oido_product;

/* output = sat16((value * (sigmoid(gate) * gain >> 13) + half) >> shift), with the sigmoid out of
 * 65536 and half = 2^min(shift, 15) / 2. This is GLU, and SiLU when the values are the gates.
 * Outputs may be either input. */
typedef struct {
    const int16_t *values; /* (rows, width) */
    const int16_t *gates;  /* (rows, width) */
    const int16_t *gains;  /* (width), 0..OIDO_MAX_GATE_GAIN */
    int16_t *outputs;      /* (rows, width) */
    int32_t rows, width;
    int32_t gate_bits; /* fraction bits of the gates, 0..OIDO_MAX_GATE_BITS */
    int32_t shift;     /* 0..31 */
} oido_gating;
#define OIDO_MAX_GATE_BITS 11
#define OIDO_MAX_GATE_GAIN 4095

/* output[row] = sat16(sat16(sum over taps of input[row + tap] * weight[tap] >> shift) + bias).
 * It may read one more row of inputs. */
typedef struct {
    const int16_t *inputs;  /* (rows + taps - 1, width) */
    const int16_t *weights; /* (width / 8, taps + 1, 8): the taps, then the bias */
    int16_t *outputs;       /* (rows, width) */
    int32_t rows, width;
    int32_t taps;  /* odd, 3..255 */
    int32_t shift; /* 0..31 */
} oido_depthwise;

typedef struct {
    int64_t squares;
    int32_t sum;
} oido_moments;

/* A table of position scores has an entry for each distance within `reach`, a multiple of 16.
 * Before and after those come OIDO_FAR_ENTRIES more, each for a whole group of 16 keys. */
#define OIDO_FAR_ENTRIES 32

/* Whether the group whose first key is `start` frames after the query has an entry for each key. */
static inline bool oido_position_is_near(int32_t start, int32_t reach) {
    return start >= -reach && start <= reach - OIDO_LANES;
}

/* That group's first, or only, entry. */
static inline int32_t oido_position_entry(int32_t start, int32_t reach) {
    if (oido_position_is_near(start, reach))
        return OIDO_FAR_ENTRIES + reach + start;
    if (start < 0)
        return oido_max(OIDO_FAR_ENTRIES + ((start + reach) >> 4), 0);
    return OIDO_FAR_ENTRIES + 2 * reach +
           oido_min(((start - reach) >> 4) + 1, OIDO_FAR_ENTRIES - 1);
}

#define OIDO_WINDOW_SAMPLES 400
#define OIDO_FFT_POINTS 512
#define OIDO_BIN_PAIRS 129 /* of the power spectrum; the last bin's partner is 0 */
#define OIDO_TWIDDLES 384

typedef struct {
    float real, imaginary;
} oido_complex;

/* In memory it is followed by an oido_filter for each mel band, then all their weights in turn. */
typedef struct {
    float window[OIDO_WINDOW_SAMPLES];    /* includes the scale of the samples, and a half */
    oido_complex twiddles[OIDO_TWIDDLES]; /* exp(-2 pi i k / OIDO_FFT_POINTS) */
    float log_guard;
    float preemphasis;
} oido_spectrum;

typedef struct {
    uint16_t first_pair, pairs;
} oido_filter;

typedef struct {
    union {
        oido_complex first[OIDO_FFT_POINTS / 2];
        float energies[OIDO_FFT_POINTS];
    };
    oido_complex second[OIDO_FFT_POINTS / 2];
    float power[2 * OIDO_BIN_PAIRS];
} oido_spectrum_scratch;

typedef struct {
    /* Leaves in `energies` the guard plus each band's filtered power, for an even number of bands.
     */
    void (*mel_energies)(oido_spectrum_scratch *scratch, const float *samples,
                         const oido_spectrum *spectrum, int32_t mels);

    void (*product)(const oido_product *product);
    /* Widens 4-bit weights, n, to 2 * x - clamp(x, -40, 40) with x = 8 * n - 60. Every 16 bytes
     * give 16 weights from their low halves, then 16 from their high halves. `bytes` is a multiple
     * of 32. */
    void (*unpack)(int8_t *weights, const uint8_t *packed, int32_t bytes);

    void (*gate)(const oido_gating *gating);
    void (*depthwise)(const oido_depthwise *depthwise);

    /* outputs (rows, channels) = max(0, sat16(patches (rows, 16) . weights >> shift)), with the
     * weights laid out (channels / 8, OIDO_PATCH_TERMS, 8). */
    void (*convolve_patches)(int16_t *outputs, const int16_t *patches, const int16_t *weights,
                             int32_t rows, int32_t channels, int32_t shift);

    /* The largest value; the largest magnitude, at most 32767. */
    int32_t (*highest)(const int16_t *values, int32_t length);
    int32_t (*peak)(const int16_t *values, int32_t length);
    /* At most OIDO_MOMENTS_LIMIT values. `moments` is aligned to 4. */
    void (*moments)(const int16_t *values, int32_t length, oido_moments *moments);

    /* output = sat16((sat16(sat16(value - mean) * mantissa >> shift) * gain >> 15) + offset), where
     * `affine` is (length / 8, 2, 8): gains above -32768, then offsets. May work in place. */
    void (*normalize)(int16_t *outputs, const int16_t *values, const int16_t *affine,
                      int32_t length, int32_t mean, const oido_multiplier *multiplier);

    /* value = sat16(value + (addend * mantissa >> shift)), with a shift of 15..31 and a mantissa
     * within
     * +-32767. The addends may be the values. */
    void (*add_scaled)(int16_t *values, const int16_t *addends, int32_t length, int32_t mantissa,
                       int32_t shift);

    /* value = max(0, sat16(value + offset)), for an int16 offset. */
    void (*rectify)(int16_t *values, int32_t length, int32_t offset);

    /* output = ((value * mantissa >> shift) + 128) >> 8, where the scaled value must be within
     * +-32639. Returns the outputs' sum of squares. */
    int32_t (*narrow)(int8_t *outputs, const int16_t *values, int32_t length, int32_t mantissa,
                      int32_t shift);

    /* The high byte of each value, with every 16 of them `stride` bytes after the last 16. */
    void (*high_bytes)(int8_t *outputs, int32_t stride, const int16_t *values, int32_t length);

    /* value = 32767 * exp((value - highest) / OIDO_SCORE_UNIT), nearly; exactly 0 from 10 below.
     * Returns the sum. */
    int32_t (*exponentiate)(int16_t *values, int32_t length, int32_t highest);

    /* output = ((value * mantissa >> 15) + OIDO_DITHER[lane]) >> 8, for values that are not
     * negative and a mantissa of at most 32512. Returns the outputs' sum. May work in place. */
    int32_t (*narrow_weights)(int8_t *outputs, const int16_t *values, int32_t length,
                              int32_t mantissa);

    /* Gives each group of 16 keys its position scores, where the first key is `start` <= 0 frames
     * from the query: see oido_position_entry. */
    void (*spread)(int16_t *outputs, int32_t length, const int16_t *table, int32_t start,
                   int32_t reach);
} oido_kernels;

/* clang-format off */
#define OIDO_EACH_KERNEL(DO) \
    DO(mel_energies) DO(product) DO(unpack) DO(gate) DO(depthwise) DO(convolve_patches) \
    DO(highest) DO(peak) DO(moments) DO(normalize) DO(add_scaled) DO(rectify) DO(narrow) \
    DO(high_bytes) DO(exponentiate) DO(narrow_weights) DO(spread)
/* clang-format on */

extern const oido_kernels oido_portable_kernels;

/* The fastest set that this processor runs. */
const oido_kernels *oido_fastest_kernels(void);

#define OIDO_KERNEL_CHECK_BYTES 8192
#ifdef OIDO_ESP32S3
/* Replaces each kernel of `set` that differs from its portable twin with that twin, and returns a
 * bit for each, by its place in oido_kernels. `memory` is OIDO_KERNEL_CHECK_BYTES to work in. */
uint32_t oido_check_kernels(oido_kernels *set, void *memory, const oido_spectrum *spectrum,
                            int32_t mels);
#endif

#endif
