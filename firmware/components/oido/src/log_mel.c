#include "log_mel.h"

#include "memory.h"

#define POINTS (OIDO_FFT_POINTS / 2) /* pairs of real samples are transformed as complex numbers   \
                                      */
#define HALF_WINDOW (OIDO_WINDOW_SAMPLES / 2)

void oido_log_mel_start(oido_log_mel *state, const oido_spectrum *spectrum, int32_t mels) {
    memset(state, 0, sizeof *state);
    state->spectrum = spectrum;
    state->mels = mels;
    state->end = HALF_WINDOW; /* the first frame is centred on the first sample */
}

int32_t oido_log_mel_push(oido_log_mel *state, const int16_t *samples, size_t count) {
    int32_t wanted = state->start + OIDO_WINDOW_SAMPLES - state->end;
    int32_t taken = count < (size_t)wanted ? (int32_t)count : wanted;
    const float preemphasis = state->spectrum->preemphasis;
    float previous = state->previous, *to = state->samples + state->end;
    for (int32_t i = 0; i < taken; i++) {
        float echo = preemphasis * previous;
        previous = samples[i];
        to[i] = previous - echo;
    }
    state->previous = previous;
    state->end += taken;
    return taken;
}

bool oido_log_mel_pad(oido_log_mel *state) {
    /* A clip has a frame for each whole hop, counted from the frame's centre. */
    if (state->end - state->padding - (state->start + HALF_WINDOW) < OIDO_HOP_SAMPLES)
        return false;
    for (; !oido_log_mel_ready(state); state->padding++)
        state->samples[state->end++] = 0;
    return true;
}

static inline oido_complex plus(oido_complex a, oido_complex b) {
    return (oido_complex){a.real + b.real, a.imaginary + b.imaginary};
}

static inline oido_complex minus(oido_complex a, oido_complex b) {
    return (oido_complex){a.real - b.real, a.imaginary - b.imaginary};
}

static inline oido_complex times(oido_complex a, oido_complex b) {
    return (oido_complex){a.real * b.real - a.imaginary * b.imaginary,
                          a.real * b.imaginary + a.imaginary * b.real};
}

/* One radix-4 pass of Stockham's transform, which needs no reordering at the end. */
static void transform_pass(oido_complex *to, const oido_complex *from, const oido_complex *twiddles,
                           int32_t stride) {
    for (int32_t first = 0; first < POINTS / 4; first += stride, to += 3 * stride) {
        const oido_complex turn_1 = twiddles[2 * first], turn_2 = twiddles[4 * first],
                           turn_3 = twiddles[6 * first];
        for (int32_t i = 0; i < stride; i++, from++, to++) {
            oido_complex a = from[0], b = from[POINTS / 4], c = from[POINTS / 2],
                         d = from[3 * POINTS / 4];
            oido_complex even_sum = plus(a, c), even_gap = minus(a, c);
            oido_complex odd_sum = plus(b, d);
            oido_complex odd_gap = {b.imaginary - d.imaginary, d.real - b.real}; /* times -i */
            to[0] = plus(even_sum, odd_sum);
            to[stride] = times(plus(even_gap, odd_gap), turn_1);
            to[2 * stride] = times(minus(even_sum, odd_sum), turn_2);
            to[3 * stride] = times(minus(even_gap, odd_gap), turn_3);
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
}

/* The float's exponent, and a cubic for its mantissa that is within 0.001. */
static inline int16_t logarithm(float value) {
    union {
        float value;
        uint32_t bits;
    } number = {value};
    int32_t exponent = oido_clamp((int32_t)(number.bits >> 23) - 127, -63, 62);
    int32_t fraction = number.bits >> 8 & 0x7FFF;
    int32_t bulge =
        (fraction * (0x8000 - fraction) >> 15) * (13854 - (fraction * 5217 >> 15)) >> 15;
    return (int16_t)((exponent * 0x8000 + fraction + bulge + (1 << (14 - OIDO_LOG_BITS))) >>
                     (15 - OIDO_LOG_BITS));
}

void oido_log_mel_frame(oido_log_mel *state, oido_log_mel_scratch *scratch, int16_t *bands,
                        int32_t stride) {
    const oido_spectrum *spectrum = state->spectrum;
    const oido_complex *twiddles = (const oido_complex *)spectrum->twiddles;
    oido_complex *pairs = scratch->buffers[0], *other = scratch->buffers[1];

    const float *samples = state->samples + state->start;
    for (int32_t i = 0; i < HALF_WINDOW; i++)
        pairs[i] = (oido_complex){samples[2 * i] * spectrum->window[2 * i],
                                  samples[2 * i + 1] * spectrum->window[2 * i + 1]};
    memset(pairs + HALF_WINDOW, 0, (POINTS - HALF_WINDOW) * sizeof *pairs);

    transform_pass(other, pairs, twiddles, 1);
    transform_pass(pairs, other, twiddles, 4);
    transform_pass(other, pairs, twiddles, 16);
    transform_pass(pairs, other, twiddles, 64);
    float *power = (float *)other;
    power_spectrum(power, pairs, twiddles);

    const oido_filter *filters = (const oido_filter *)(spectrum + 1);
    const float *weights = (const float *)(filters + state->mels);
    for (int32_t mel = 0; mel < state->mels; mel++) {
        float energy = spectrum->log_guard;
        for (const float *bin = power + filters[mel].first_bin, *end = bin + filters[mel].bins;
             bin < end; bin++)
            energy += *bin * *weights++;
        bands[mel * stride] = logarithm(energy);
    }

    state->start += OIDO_HOP_SAMPLES;
    if (state->start + OIDO_WINDOW_SAMPLES > OIDO_SAMPLE_BUFFER) {
        state->end -= state->start;
        memcpy(state->samples, state->samples + state->start, (size_t)state->end * sizeof(float));
        state->start = 0;
    }
}
