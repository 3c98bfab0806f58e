/* Tells, every 10 ms, whether a sound like a voice stands out from the room's own. The model
 * decides later whether it was speech. */
#ifndef OIDO_VOICE_H
#define OIDO_VOICE_H

#include <stdbool.h>
#include <stdint.h>

#define OIDO_VOICE_FRAME 160
#define OIDO_VOICE_SMOOTHING 4 /* frames */
#define OIDO_VOICE_SPANS 12    /* of a quarter of a second: the floor is the quietest in these */

typedef struct {
    uint64_t energies[OIDO_VOICE_SMOOTHING];
    uint64_t quietest[OIDO_VOICE_SPANS];
} oido_voice_band;

typedef struct {
    int32_t rumble[2], vowels[2], hiss; /* the filters' states, in sixteenths */
    oido_voice_band bands[2];           /* vowels, and the hiss of consonants */
    uint64_t loudest;                   /* of late */
    uint32_t frame;                     /* within the spans */
    uint32_t frames_seen;               /* up to OIDO_VOICE_SMOOTHING */
    uint32_t consonant_frames;          /* how much longer a hiss counts */
} oido_voice;

typedef enum {
    OIDO_QUIET,
    OIDO_FAINT, /* no voice by itself, but just after one it may be the end of a word */
    OIDO_VOICE
} oido_sound;

void oido_voice_start(oido_voice *voice);

/* Takes the next OIDO_VOICE_FRAME samples. */
oido_sound oido_voice_judge(oido_voice *voice, const int16_t *samples);

#endif
