/* The definition of the one floating-point kernel. The order of its operations is part of that. */
#include "kernels.h"

#define POINTS                                                                                     \
    (OIDO_FFT_POINTS / 2) /* pairs of real samples are transformed as complex numbers              \
                           */

static inline oido_complex plus(oido_complex a, oido_complex b) {
    return (oido_complex){a.real + b.real, a.imaginary + b.imaginary};
}

static inline oido_complex minus(oido_complex a, oido_complex b) {
    return (oido_complex){a.real - b.real, a.imaginary - b.imaginary};
}

/* Compilers may fuse a vectorised complex product whatever their flags say, so hide that it is one.
 */
static inline oido_complex times(oido_complex a, oido_complex b) {
    volatile float cross = a.imaginary * b.imaginary;
    return (oido_complex){a.real * b.real - cross, a.real * b.imaginary + a.imaginary * b.real};
}

/* One radix-4 pass of Stockham's transform, which needs no reordering at the end. */
static inline void transform_pass(oido_complex *to, const oido_complex *from,
                                  const oido_complex *twiddles, int32_t stride) {
    for (int32_t first = 0; first < POINTS / 4; first += stride, to += 3 * stride) {
        for (const oido_complex *end = from + stride; from < end; from++, to++) {
            const oido_complex a = from[0], b = from[POINTS / 4], c = from[POINTS / 2],
                               d = from[3 * POINTS / 4];
            const oido_complex even_sum = plus(a, c), odd_sum = plus(b, d), even_gap = minus(a, c);
            const oido_complex odd_gap = {b.imaginary - d.imaginary,
                                          d.real - b.real}; /* times -i */
            const oido_complex four[] = {plus(even_sum, odd_sum), plus(even_gap, odd_gap),
                                         minus(even_sum, odd_sum), minus(even_gap, odd_gap)};
            to[0] = four[0];
            for (int32_t i = 1; i < 4; i++) /* the last pass's twiddles are all 1 */
                to[i * stride] =
                    stride == POINTS / 4 ? four[i] : times(four[i], twiddles[2 * i * first]);
        }
    }
}

/* Separates the transforms of the even and the odd samples, and joins them into the real signal's.
 */
static void power_spectrum(float *power, const oido_complex *pairs, const oido_complex *twiddles) {
    for (int32_t bin = 0; bin <= POINTS / 2; bin++) {
        oido_complex a = pairs[bin], b = pairs[(POINTS - bin) % POINTS];
        oido_complex even = {a.real + b.real, a.imaginary - b.imaginary};
        oido_complex odd =
            times((oido_complex){a.imaginary + b.imaginary, b.real - a.real}, twiddles[bin]);
        oido_complex low = plus(even, odd), high = minus(even, odd);
        power[bin] = low.real * low.real + low.imaginary * low.imaginary;
        power[POINTS - bin] = high.real * high.real + high.imaginary * high.imaginary;
    }
    power[POINTS + 1] = 0;
}

static void mel_energies(oido_spectrum_scratch *scratch, const float *samples,
                         const oido_spectrum *spectrum, int32_t mels) {
    oido_complex *pairs = scratch->first, *other = scratch->second;
    for (int32_t i = 0; i < POINTS; i++)
        pairs[i] = 2 * i < OIDO_WINDOW_SAMPLES
                       ? (oido_complex){samples[2 * i] * spectrum->window[2 * i],
                                        samples[2 * i + 1] * spectrum->window[2 * i + 1]}
                       : (oido_complex){0, 0};
    transform_pass(other, pairs, spectrum->twiddles, 1);
    transform_pass(pairs, other, spectrum->twiddles, 4);
    transform_pass(other, pairs, spectrum->twiddles, 16);
    transform_pass(pairs, other, spectrum->twiddles, 64);
    power_spectrum(scratch->power, pairs, spectrum->twiddles);

    const oido_filter *filters = (const oido_filter *)(spectrum + 1);
    const float *weights = (const float *)(filters + mels);
    for (int32_t mel = 0; mel < mels; mel++) {
        const float *power = scratch->power + 2 * filters[mel].first_pair;
        float even = spectrum->log_guard, odd = 0;
        for (int32_t pair = 0; pair < filters[mel].pairs; pair++, power += 2, weights += 2) {
            even += power[0] * weights[0];
            odd += power[1] * weights[1];
        }
        scratch->energies[mel] = even + odd;
    }
}
