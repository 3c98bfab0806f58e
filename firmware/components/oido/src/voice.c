#include "voice.h"

#define SPAN_FRAMES 25
/* Energies are sums of squares, in quarters of a sample's step, over OIDO_VOICE_SMOOTHING frames.
 * No floor is taken as lower than noise of a third of a step. */
#define LEAST_FLOOR (2 * OIDO_VOICE_SMOOTHING * OIDO_VOICE_FRAME)
/* 6 dB. Steady noise stays within about 4 dB of its own quietest moment. */
#define OVER_FLOOR 4
/* 27 dB. Breath and echo that far under the vowels would only delay the text. */
#define UNDER_LOUDEST_BITS 9
/* A faint sound may be 36 dB under, and its hiss, whose floor is steadier, only 3 dB over. */
#define FAINT_UNDER_LOUDEST_BITS 12
#define FAINT_HISS_OVER_FLOOR 2
/* The loudest moment fades by 7 dB a second, so that a bang hides no speech for long. */
#define FADE_BITS 6
/* The high band's energy over the low one's: a vowel gives under 5, white noise 20, and clattering
 * dishes far more. So a hiss counts only for a while after a vowel. */
#define MOST_BRIGHTNESS 8
#define CONSONANT_FRAMES 30

void oido_voice_start(oido_voice *voice) {
    *voice = (oido_voice){0};
    for (int span = 0; span < OIDO_VOICE_SPANS; span++)
        voice->bands[0].quietest[span] = voice->bands[1].quietest[span] = UINT64_MAX;
}

/* One pole of a low-pass filter. Returns the rest: what its high-pass twin would give. */
static int32_t follow(int32_t *state, int32_t value, int bits) {
    const int32_t rest = value - *state;
    *state += rest >> bits;
    return rest;
}

/* Without offset and hum, under 160 Hz, the bands are under 730 Hz and over 1.8 kHz. */
static void measure(oido_voice *voice, const int16_t *samples) {
    uint64_t low = 0, high = 0;
    if (voice->frames_seen == 0)
        voice->rumble[0] = 16 * samples[0];
    for (int i = 0; i < OIDO_VOICE_FRAME; i++) {
        const int32_t value =
            follow(&voice->rumble[1], follow(&voice->rumble[0], 16 * samples[i], 4), 4);
        follow(&voice->vowels[0], value, 2);
        follow(&voice->vowels[1], voice->vowels[0], 2);
        const int32_t hiss = follow(&voice->hiss, value, 1);
        low += (uint64_t)((int64_t)voice->vowels[1] * voice->vowels[1]);
        high += (uint64_t)((int64_t)hiss * hiss);
    }
    voice->bands[0].energies[voice->frame % OIDO_VOICE_SMOOTHING] = low >> 4;
    voice->bands[1].energies[voice->frame % OIDO_VOICE_SMOOTHING] = high >> 4;
}

static uint64_t energy_of(const oido_voice_band *band) {
    uint64_t energy = 0;
    for (int i = 0; i < OIDO_VOICE_SMOOTHING; i++)
        energy += band->energies[i];
    return energy;
}

static uint64_t follow_floor(oido_voice_band *band, uint64_t energy, uint32_t frame) {
    uint64_t *quietest = &band->quietest[frame / SPAN_FRAMES], floor = energy;
    if (frame % SPAN_FRAMES == 0 || energy < *quietest)
        *quietest = energy;
    for (int span = 0; span < OIDO_VOICE_SPANS; span++)
        floor = band->quietest[span] < floor ? band->quietest[span] : floor;
    return floor > LEAST_FLOOR ? floor : LEAST_FLOOR;
}

static oido_sound judge(oido_voice *voice) {
    const uint64_t low = energy_of(&voice->bands[0]), high = energy_of(&voice->bands[1]);
    const uint64_t low_floor = follow_floor(&voice->bands[0], low, voice->frame);
    const uint64_t high_floor = follow_floor(&voice->bands[1], high, voice->frame);
    const bool has_low = low > OVER_FLOOR * low_floor, has_high = high > OVER_FLOOR * high_floor;

    voice->loudest -= voice->loudest >> FADE_BITS;
    voice->loudest = low > voice->loudest ? low : voice->loudest;
    const uint64_t faintest = voice->loudest >> UNDER_LOUDEST_BITS;
    if (has_low && low > faintest && high < MOST_BRIGHTNESS * low + OVER_FLOOR * high_floor) {
        voice->consonant_frames = CONSONANT_FRAMES;
        return OIDO_VOICE;
    }
    if (voice->consonant_frames > 0) {
        voice->consonant_frames--;
        if (has_high && high > faintest)
            return OIDO_VOICE;
    }
    const uint64_t trace = voice->loudest >> FAINT_UNDER_LOUDEST_BITS;
    const bool has_hiss = high > FAINT_HISS_OVER_FLOOR * high_floor;
    return (has_low && low > trace) || (has_hiss && high > trace) ? OIDO_FAINT : OIDO_QUIET;
}

oido_sound oido_voice_judge(oido_voice *voice, const int16_t *samples) {
    measure(voice, samples);
    const oido_sound sound = voice->frames_seen == OIDO_VOICE_SMOOTHING ? judge(voice) : OIDO_QUIET;
    voice->frames_seen += voice->frames_seen < OIDO_VOICE_SMOOTHING;
    voice->frame = (voice->frame + 1) % (SPAN_FRAMES * OIDO_VOICE_SPANS);
    return sound;
}
