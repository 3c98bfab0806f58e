#include "log_mel.h"

#include "memory.h"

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
#pragma GCC unroll 4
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

void oido_log_mel_frame(oido_log_mel *state, const oido_kernels *kernels,
                        oido_spectrum_scratch *scratch, int16_t *bands, int32_t stride) {
    kernels->mel_energies(scratch, state->samples + state->start, state->spectrum, state->mels);
#pragma GCC unroll 4
    for (const float *energy = scratch->energies, *end = energy + state->mels; energy < end;
         energy++, bands += stride)
        *bands = logarithm(*energy);

    state->start += OIDO_HOP_SAMPLES;
    if (state->start + OIDO_WINDOW_SAMPLES > OIDO_SAMPLE_BUFFER) {
        state->end -= state->start;
        memcpy(state->samples, state->samples + state->start, (size_t)state->end * sizeof(float));
        state->start = 0;
    }
}
