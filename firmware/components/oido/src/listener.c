/* An utterance is its sound, a pre-roll before it and a tail after it. The tail is much shorter
 * than the wait, so the model can run while the wait goes on, on the guess that the speaker has
 * finished. If the speaker then continues, the guess is given up or serves as partial text.
 * Final results depend on the samples alone, never on when they arrived.
 */
#include <stdatomic.h>

#include "cuts.h"
#include "guess.h"
#include "oido_listener.h"
#include "voice.h"

#define MS (OIDO_SAMPLE_RATE / 1000)
#define PRE_ROLL (400 * MS)
/* The tail follows the last faint sound, such as a stop's release, but ends this soon after the
 * voice in any case. */
#define TAIL (60 * MS)
#define LONGEST_TAIL (160 * MS)
/* Frames of sound in a row that start an utterance, and that prolong one. A click gives five. */
#define STARTING_FRAMES 8
#define PROLONGING_FRAMES 6
/* Until the room has been heard, speech may pass for the floor: the pre-roll then has it all. */
#define LEARNING (1500 * MS)
/* A longer utterance runs as a file does, once it has ended. */
#define LONGEST_GUESSED (OIDO_WHOLE_CLIP_FRAMES * OIDO_HOP_SAMPLES)
#define HEAD_START_BYTES (96 * 1024) /* enough for that, with the bundled models */
/* From here on the shortest wait ends an utterance; and here it ends with no pause. */
#define LONG_UTTERANCE (20000 * MS)
#define LONGEST_UTTERANCE (30000 * MS)
/* The most that is written before `taken` tells of it. */
#define PIECE 1024

typedef struct {
    enum { ABSENT, OPEN, ENDED } state;
    uint32_t start, sound_end, pushed;
    uint32_t tail;  /* after sound_end */
    bool has_guess; /* for the audio up to `pushed` */
    oido_result guess;
} utterance;

struct oido_listener {
    _Atomic uint32_t taken;      /* the microphone's task writes this and the ring */
    _Atomic uint32_t kept, done; /* the ring is free before `kept` */
    oido_engine *engine;
    uint32_t wait, longest_guessed;
    oido_guesser guesser;
    oido_voice voice;
    uint32_t examined, sounding_frames;
    uint32_t learnt; /* samples since the restart, up to LEARNING */
    utterance now;
    int16_t ring[OIDO_RING_SAMPLES];
    uint8_t head_start[HEAD_START_BYTES];
};
_Static_assert(sizeof(oido_listener) <= OIDO_LISTENER_BYTES, "OIDO_LISTENER_BYTES is too small");

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static bool speech_goes_on(void *user);

oido_listener *oido_listener_open(void *memory, oido_engine *engine, uint32_t wait_ms) {
    oido_listener *listener = memory;
    oido_info info;
    oido_describe(engine, &info);
    listener->engine = engine;
    listener->wait = MS * (wait_ms < OIDO_LEAST_WAIT_MS ? OIDO_LEAST_WAIT_MS
                                                        : least(wait_ms, OIDO_MOST_WAIT_MS));
    listener->longest_guessed = least(LONGEST_GUESSED, info.window_samples - 1);
    listener->guesser = (oido_guesser){.memory = {listener->head_start, HEAD_START_BYTES},
                                       .is_wrong = speech_goes_on,
                                       .user = listener};
    listener->taken = 0;
    oido_listener_restart(listener);
    return listener;
}

void oido_listener_restart(oido_listener *listener) {
    oido_reset(listener->engine);
    oido_voice_start(&listener->voice);
    listener->now = (utterance){.state = ABSENT};
    listener->sounding_frames = listener->learnt = 0;
    listener->examined = listener->taken;
    listener->kept = listener->examined;
    listener->done = listener->examined;
}

oido_listener_progress oido_listener_report(const oido_listener *listener) {
    const uint32_t done = listener->done, kept = listener->kept, taken = listener->taken;
    return (oido_listener_progress){taken, done,
                                    OIDO_RING_SAMPLES - least(taken - kept, OIDO_RING_SAMPLES)};
}

size_t oido_listener_hear(oido_listener *listener, const int16_t *samples, size_t count) {
    const uint32_t first = listener->taken, room = oido_listener_report(listener).room;
    const uint32_t fitting = count < room ? (uint32_t)count : room;
    for (uint32_t i = 0; i < fitting;) {
        for (const uint32_t end = least(i + PIECE, fitting); i < end; i++)
            listener->ring[(first + i) % OIDO_RING_SAMPLES] = samples[i];
        listener->taken = first + i;
    }
    return fitting;
}

static void copy_out(const oido_listener *listener, uint32_t first, int16_t *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        to[i] = listener->ring[(first + i) % OIDO_RING_SAMPLES];
}

size_t oido_listener_recall(const oido_listener *listener, uint32_t first, int16_t *samples,
                            size_t count) {
    const uint32_t held = listener->taken - first, copied = count < held ? (uint32_t)count : held;
    if (held > OIDO_RING_SAMPLES - PIECE)
        return 0;
    copy_out(listener, first, samples, copied);
    atomic_thread_fence(memory_order_seq_cst); /* they may have been overwritten meanwhile */
    return listener->taken - first > OIDO_RING_SAMPLES - PIECE ? 0 : copied;
}

static void release(oido_listener *listener, uint32_t position) {
    listener->kept = position;
    listener->done = position;
}

static void await_sound(oido_listener *listener) {
    const uint32_t reach = PRE_ROLL + STARTING_FRAMES * OIDO_VOICE_FRAME;
    if (listener->learnt == LEARNING && listener->examined - listener->kept > reach)
        release(listener, listener->examined - reach);
    if (listener->sounding_frames < STARTING_FRAMES)
        return;
    listener->guesser.frames_ahead = 0;
    listener->now = (utterance){.state = OPEN,
                                .start = listener->kept,
                                .sound_end = listener->examined,
                                .tail = TAIL,
                                .pushed = listener->kept};
}

static void await_pause(oido_listener *listener, oido_sound sound) {
    utterance *now = &listener->now;
    if (listener->sounding_frames >= PROLONGING_FRAMES)
        now->sound_end = listener->examined;
    const uint32_t pause = listener->examined - now->sound_end;
    if (sound != OIDO_QUIET && pause <= LONGEST_TAIL)
        now->tail = least(pause + TAIL, LONGEST_TAIL);
    const uint32_t length = listener->examined - now->start;
    const uint32_t wait = length < LONG_UTTERANCE ? listener->wait : OIDO_LEAST_WAIT_MS * MS;
    if ((pause >= wait && listener->sounding_frames == 0) || length >= LONGEST_UTTERANCE)
        now->state = ENDED;
}

/* Goes through the new audio, as far as the end of an utterance. */
static void examine(oido_listener *listener) {
    const uint32_t taken = listener->taken;
    while (listener->now.state != ENDED && taken - listener->examined >= OIDO_VOICE_FRAME) {
        int16_t frame[OIDO_VOICE_FRAME];
        copy_out(listener, listener->examined, frame, OIDO_VOICE_FRAME);
        const oido_sound sound = oido_voice_judge(&listener->voice, frame);
        listener->sounding_frames = sound == OIDO_VOICE ? listener->sounding_frames + 1 : 0;
        listener->examined += OIDO_VOICE_FRAME;
        listener->learnt = least(listener->learnt + OIDO_VOICE_FRAME, LEARNING);
        if (listener->now.state == ABSENT)
            await_sound(listener);
        else
            await_pause(listener, sound);
    }
}

static uint32_t clip_end(const oido_listener *listener) {
    const utterance *now = &listener->now;
    return now->sound_end + least(listener->examined - now->sound_end, now->tail);
}

static bool speech_goes_on(void *user) {
    oido_listener *listener = user;
    examine(listener);
    return clip_end(listener) != listener->now.pushed;
}

static bool give(oido_listener *listener, const oido_result *result, oido_heard *heard) {
    utterance *now = &listener->now;
    *heard = (oido_heard){*result, now->start, now->pushed};
    if (result->last)
        now->state = ABSENT;
    return true;
}

static void push(oido_listener *listener, uint32_t end) {
    utterance *now = &listener->now;
    const uint32_t first = now->pushed % OIDO_RING_SAMPLES;
    now->pushed += (uint32_t)oido_push(listener->engine, listener->ring + first,
                                       least(end - now->pushed, OIDO_RING_SAMPLES - first));
    now->has_guess = false;
    listener->kept = now->pushed;
}

bool oido_listener_poll(oido_listener *listener, oido_heard *heard) {
    utterance *now = &listener->now;
    if (now->state == ABSENT)
        listener->done = listener->kept; /* not before the caller has dealt with the last result */
    for (;;) {
        examine(listener);
        if (now->state == ABSENT)
            return false;
        const uint32_t end = clip_end(listener);
        const bool is_short = end - now->start <= listener->longest_guessed;
        const bool is_quiet =
            listener->examined - now->sound_end >= now->tail && listener->sounding_frames == 0;

        oido_result result;
        if (!is_short && oido_poll(listener->engine, &result))
            return give(listener, &result, heard);
        if (now->pushed != end) {
            push(listener, end);
            if (is_short)
                oido_work_ahead(listener->engine, &listener->guesser);
        } else if (is_short && !now->has_guess && (is_quiet || now->state == ENDED)) {
            oido_guess(listener->engine, &listener->guesser, &now->guess);
            now->has_guess = clip_end(listener) == now->pushed;
            if (now->has_guess && now->state != ENDED)
                return give(listener, &(oido_result){.text = "", .partial = now->guess.text},
                            heard);
        } else if (now->state != ENDED) {
            return false;
        } else if (is_short) {
            oido_reset(listener->engine);
            return give(listener, &now->guess, heard);
        } else {
            oido_finish(listener->engine);
        }
    }
}
