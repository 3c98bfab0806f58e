/* The definition of every kernel, in plain C that compilers vectorise. kernels.h has the contracts.
 * It is a header so that a host can compile it again for a wider instruction set. */
#include "../constants.h"
#include "factor.h"
#include "kernels.h"
#include "spectrum.h"

#include <stddef.h>

#define LANE_HALF (1 << (OIDO_LANE_SHIFT - 1))
#define OFFSET(type, pointer, bytes) ((type *)((const char *)(pointer) + (bytes)))

static inline int16_t sat16(int32_t value) {
    return (int16_t)oido_clamp(value, INT16_MIN, INT16_MAX);
}

static inline int16_t sat16_wide(int64_t value) {
    return (int16_t)(value < INT16_MIN ? INT16_MIN : value > INT16_MAX ? INT16_MAX : value);
}

static inline int16_t multiply(int16_t a, int16_t b, int32_t shift) {
    return (int16_t)(a * b >> shift);
}

static inline void product(const oido_product *p) {
    for (int32_t group = 0; group < p->groups; group++) {
        const int8_t *weights = p->weights + group * p->weight_group_stride;
        const int16_t *gains = OFFSET(const int16_t, p->gains, group * p->gain_group_stride);
        for (int32_t row = 0; row < p->rows; row++) {
            const int8_t *inputs = p->inputs + row * p->terms;
            int32_t sums[OIDO_LANES] = {0};
            for (int32_t term = 0; term < p->terms; term++)
                for (int32_t lane = 0; lane < OIDO_LANES; lane++)
                    sums[lane] += inputs[term] * weights[term * OIDO_LANES + lane];

            oido_multiplier by = p->multipliers[row];
            const int16_t *addends = OFFSET(
                const int16_t, p->addends, row * p->addend_stride + group * p->addend_group_stride);
            int16_t *outputs = OFFSET(int16_t, p->outputs, row * p->output_stride);
            for (int32_t lane = 0; lane < OIDO_LANES; lane++) {
                int16_t sum = (int16_t)((sums[lane] + LANE_HALF) >> OIDO_LANE_SHIFT);
                int16_t scaled = sat16(sum * multiply(gains[lane], by.mantissa, 15) >> by.shift);
                outputs[group * OIDO_LANES + lane] = sat16(scaled + addends[lane]);
            }
        }
    }
}

static inline int8_t level(int32_t nibble) {
    const int8_t even = (int8_t)(8 * nibble - 60);
    return (int8_t)(2 * even - oido_clamp(even, -40, 40));
}

static void unpack(int8_t *restrict weights, const uint8_t *packed, int32_t bytes) {
    for (int32_t start = 0; start < bytes; start += OIDO_LANES, weights += 2 * OIDO_LANES) {
        for (int32_t lane = 0; lane < OIDO_LANES; lane++) {
            weights[lane] = level(packed[start + lane] & 15);
            weights[OIDO_LANES + lane] = level(packed[start + lane] >> 4);
        }
    }
}

/* One step of Horner's rule. The curves' coefficients keep every step within an int16. */
static inline int16_t horner(int16_t so_far, int16_t x, int32_t shift, int16_t coefficient) {
    return (int16_t)(multiply(x, so_far, shift) + coefficient);
}

static inline int16_t fourth_power(int16_t value, int32_t shift) {
    int16_t square = multiply(value, value, shift);
    return multiply(square, square, shift);
}

static inline uint16_t sigmoid(int16_t gate, int32_t bits) {
    const int32_t shift = OIDO_SIGMOID_SHIFT;
    int32_t negative = oido_max(oido_min(gate, -gate), -(OIDO_SIGMOID_REACH << bits));
    int16_t x = (int16_t)(negative * (1 << (OIDO_MAX_GATE_BITS - bits)));
    int16_t root = horner(OIDO_SIGMOID_4, x, shift, OIDO_SIGMOID_3);
    root = horner(root, x, shift, OIDO_SIGMOID_2);
    root = horner(root, x, shift, OIDO_SIGMOID_1);
    int16_t lower = fourth_power(horner(root, x, shift, OIDO_SIGMOID_0), shift);
    return (uint16_t)(gate > 0 ? ~lower : lower);
}

static void gate(const oido_gating *gating) {
    const oido_gating g = *gating;
    const int32_t half = (1 << oido_min(g.shift, 15)) / 2;
    for (int32_t row = 0; row < g.rows; row++) {
        const int16_t *gates = g.gates + row * g.width, *values = g.values + row * g.width;
        int16_t *outputs = g.outputs + row * g.width;
        for (int32_t i = 0; i < g.width; i++) {
            int16_t share =
                (int16_t)(sigmoid(gates[i], g.gate_bits) * g.gains[i] >> OIDO_SIGMOID_SHIFT);
            outputs[i] = sat16((values[i] * share + half) >> g.shift);
        }
    }
}

static void depthwise(const oido_depthwise *d) {
    for (int32_t row = 0; row < d->rows; row++) {
        for (int32_t channel = 0; channel < d->width; channel += 8) {
            const int16_t *weights = d->weights + channel * (d->taps + 1);
            const int16_t *inputs = d->inputs + row * d->width + channel;
            int64_t sums[8] = {0};
            for (int32_t tap = 0; tap < d->taps; tap++)
                for (int32_t lane = 0; lane < 8; lane++)
                    sums[lane] += inputs[tap * d->width + lane] * weights[tap * 8 + lane];
            for (int32_t lane = 0; lane < 8; lane++)
                d->outputs[row * d->width + channel + lane] =
                    sat16(sat16_wide(sums[lane] >> d->shift) + weights[d->taps * 8 + lane]);
        }
    }
}

static void convolve_patches(int16_t *outputs, const int16_t *patches, const int16_t *weights,
                             int32_t rows, int32_t channels, int32_t shift) {
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t channel = 0; channel < channels; channel += 8) {
            int64_t sums[8] = {0};
            for (int32_t term = 0; term < OIDO_PATCH_TERMS; term++)
                for (int32_t lane = 0; lane < 8; lane++)
                    sums[lane] += patches[row * OIDO_LANES + term] *
                                  weights[channel * OIDO_PATCH_TERMS + term * 8 + lane];
            for (int32_t lane = 0; lane < 8; lane++)
                outputs[row * channels + channel + lane] =
                    (int16_t)oido_max(sat16_wide(sums[lane] >> shift), 0);
        }
    }
}

static int32_t highest(const int16_t *values, int32_t length) {
    int16_t high = INT16_MIN;
    for (int32_t i = 0; i < length; i++)
        high = values[i] > high ? values[i] : high;
    return high;
}

static int32_t peak(const int16_t *values, int32_t length) {
    int16_t low = 0;
    for (int32_t i = 0; i < length; i++)
        low = values[i] < low ? values[i] : low;
    return oido_max(highest(values, length), sat16(-low));
}

static void moments(const int16_t *values, int32_t length, oido_moments *result) {
    int32_t sum = 0;
    int64_t squares = 0;
    for (int32_t i = 0; i < length; i++) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    *result = (oido_moments){squares, sum};
}

static void normalize(int16_t *outputs, const int16_t *values, const int16_t *affine,
                      int32_t length, int32_t mean, const oido_multiplier *multiplier) {
    const oido_multiplier by = *multiplier;
    for (int32_t start = 0; start < length; start += 8, affine += 16) {
        int16_t units[8];
        for (int32_t lane = 0; lane < 8; lane++)
            units[lane] = sat16(sat16(values[start + lane] - mean) * by.mantissa >> by.shift);
        for (int32_t lane = 0; lane < 8; lane++)
            units[lane] = sat16(multiply(units[lane], affine[lane], 15) + affine[8 + lane]);
        for (int32_t lane = 0; lane < 8; lane++)
            outputs[start + lane] = units[lane];
    }
}

static void add_scaled(int16_t *values, const int16_t *addends, int32_t length, int32_t mantissa,
                       int32_t shift) {
    for (int32_t i = 0; i < length; i++)
        values[i] = sat16(values[i] + multiply(addends[i], (int16_t)mantissa, shift));
}

static void rectify(int16_t *values, int32_t length, int32_t offset) {
    for (int32_t i = 0; i < length; i++)
        values[i] = (int16_t)oido_clamp(values[i] + offset, 0, INT16_MAX);
}

static int32_t narrow(int8_t *outputs, const int16_t *values, int32_t length, int32_t mantissa,
                      int32_t shift) {
    int32_t squares = 0;
    for (int32_t i = 0; i < length; i++) {
        int8_t output = (int8_t)((multiply(values[i], (int16_t)mantissa, shift) + 128) >> 8);
        outputs[i] = output;
        squares += output * output;
    }
    return squares;
}

static void high_bytes(int8_t *restrict outputs, int32_t stride, const int16_t *values,
                       int32_t length) {
    for (int32_t start = 0; start < length; start += OIDO_LANES, outputs += stride)
        for (int32_t lane = 0; lane < OIDO_LANES; lane++)
            outputs[lane] = (int8_t)(values[start + lane] >> 8);
}

static int32_t exponentiate(int16_t *values, int32_t length, int32_t high) {
    int32_t sum = 0;
    for (int32_t i = 0; i < length; i++) {
        int16_t x = (int16_t)oido_max(values[i] - high, -(OIDO_EXP_REACH << OIDO_EXP_BITS));
        int16_t root = horner(OIDO_EXP_3, x, OIDO_EXP_BITS + 2, OIDO_EXP_2);
        root = horner(root, x, OIDO_EXP_BITS + 2, OIDO_EXP_1);
        values[i] = fourth_power(horner(root, x, OIDO_EXP_BITS + 2, OIDO_EXP_0), 15);
        sum += values[i];
    }
    return sum;
}

static int32_t narrow_weights(int8_t *outputs, const int16_t *values, int32_t length,
                              int32_t mantissa) {
    static const int16_t dither[OIDO_LANES] = {OIDO_DITHER};
    int32_t sum = 0;
    for (int32_t start = 0; start < length; start += OIDO_LANES) {
        int8_t weights[OIDO_LANES];
        for (int32_t lane = 0; lane < OIDO_LANES; lane++)
            weights[lane] = (int8_t)(((values[start + lane] * mantissa >> 15) + dither[lane]) >> 8);
        for (int32_t lane = 0; lane < OIDO_LANES; lane++)
            sum += outputs[start + lane] = weights[lane];
    }
    return sum;
}

static void spread(int16_t *outputs, int32_t length, const int16_t *table, int32_t start,
                   int32_t reach) {
    for (int32_t key = 0; key < length; key += OIDO_LANES) {
        const int16_t *entry = table + oido_position_entry(start + key, reach), first = *entry;
        if (oido_position_is_near(start + key, reach))
            for (int32_t lane = 0; lane < OIDO_LANES; lane++)
                outputs[key + lane] = entry[lane];
        else
            for (int32_t lane = 0; lane < OIDO_LANES; lane++)
                outputs[key + lane] = first;
    }
}

/* A kernel set of these functions, with any product. */
#define OIDO_KERNELS_WITH(product_kernel)                                                          \
    {mel_energies, product_kernel, unpack,       gate,           depthwise,  convolve_patches,     \
     highest,      peak,           moments,      normalize,      add_scaled, rectify,              \
     narrow,       high_bytes,     exponentiate, narrow_weights, spread}
