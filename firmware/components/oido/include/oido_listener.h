/* Live speech: finds the utterances in a microphone's stream, and runs an engine on them.
 *
 *     oido_listener *listener = oido_listener_open(psram, engine, OIDO_WAIT_MS);
 *
 *     the microphone's task:  oido_listener_hear(listener, samples, count);
 *     the engine's task:      while (oido_listener_poll(listener, &heard)) puts(heard.result.text);
 *
 * The two tasks need no lock. Audio that arrives while the model runs waits in a ring.
 */
#ifndef OIDO_LISTENER_H
#define OIDO_LISTENER_H

#include "oido.h"

#ifdef __cplusplus
extern "C" {
#endif

/* 32.8 s: it outlasts the model's run on the longest utterance. */
#define OIDO_RING_SAMPLES 524288
#define OIDO_LISTENER_BYTES (2 * OIDO_RING_SAMPLES + 97 * 1024)

/* The pause that ends an utterance: a good value, and its limits. */
#define OIDO_WAIT_MS 800
#define OIDO_LEAST_WAIT_MS 300
#define OIDO_MOST_WAIT_MS 3000

/* Positions count the samples that the listener has taken, and wrap after 74 hours. */
typedef struct {
    oido_result result; /* an utterance gives one or more, and its final one is `last` */
    uint32_t start;     /* of the utterance: word times count from here */
    uint32_t end;       /* of its audio so far */
} oido_heard;

typedef struct {
    uint32_t taken;
    uint32_t done; /* every utterance before here has had its last result */
    uint32_t room; /* samples that the ring can take now */
} oido_listener_progress;

typedef struct oido_listener oido_listener;

/* `memory` is OIDO_LISTENER_BYTES long and 8-byte aligned; PSRAM serves. The wait is brought within
 * its limits. There is nothing to close. */
oido_listener *oido_listener_open(void *memory, oido_engine *engine, uint32_t wait_ms);

/* Takes 16 kHz mono samples at once. Returns how many: the rest found the ring full. */
size_t oido_listener_hear(oido_listener *listener, const int16_t *samples, size_t count);

/* Works through the audio up to the next result, which can take seconds. False if there is none
 * yet. The result's pointers are good until the next poll. */
bool oido_listener_poll(oido_listener *listener, oido_heard *heard);

/* Drops the audio so far. Call it from the engine's task after any other use of the engine. */
void oido_listener_restart(oido_listener *listener);

/* These two serve any task. */
oido_listener_progress oido_listener_report(const oido_listener *listener);

/* Copies up to `count` samples from position `first`, and returns how many: none if they are not
 * there yet, or if the ring no longer holds them. */
size_t oido_listener_recall(const oido_listener *listener, uint32_t first, int16_t *samples,
                            size_t count);

#ifdef __cplusplus
}
#endif
#endif
