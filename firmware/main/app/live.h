/* The state of live speech, which passes through three tasks with no lock:
 *
 *     microphone.c -> the listener's ring -> live.c -> two journals -> server.c and outputs.c
 */
#ifndef OIDO_LIVE_H
#define OIDO_LIVE_H

#include <stdatomic.h>

#include "app.h"
#include "display.h"

#define JOURNAL_BYTES 32768
/* What live speech takes of PSRAM: whole cache lines. */
#define LIVE_BYTES (OIDO_LISTENER_BYTES + 2 * JOURNAL_BYTES)

/* A ring whose writer waits for nobody, since there may be no host. */
typedef struct {
    uint8_t *bytes;
    uint32_t drafted;
    _Atomic uint32_t written; /* moves by whole entries */
} journal;

void journal_add(journal *journal, const void *data, size_t bytes);

/* Copies what follows `*position`, which first moves to the end if the reader has fallen so far
 * behind that the writer may reach it. Returns how many bytes. */
uint32_t journal_read(const journal *journal, uint32_t *position, void *data, uint32_t most);

typedef struct {
    int32_t offset[2], previous[2]; /* of each slot, in 24 bits */
    uint64_t activity[2];
    uint64_t squares;
    uint32_t loudest, counted;
    bool started;
    _Atomic uint32_t slot, power, peak; /* as in message_live */
    _Atomic uint32_t lost, lost_at;     /* samples, and the listener's position at the latest */
} microphone_state;

typedef struct {
    uint64_t on, pulsing; /* a bit for each pin */
    uint32_t pulse_ends[SETTINGS_PINS];
    uint32_t actions_done, text_read;
    uint32_t lost_told, lost_told_ms;
    display display;
} output_state;

typedef struct {
    microphone_state microphone; /* the microphone's task writes this */

    /* The worker writes these. It sets the pointers before it leaves BOARD_STARTING. */
    oido_listener *listener; /* NULL without a microphone */
    _Atomic bool listening;  /* false while a job has the engine */
    journal records, text;
    bool mid_line, showed_partial;
    uint8_t actions[2 * SETTINGS_ACTIONS]; /* a ring of indexes into the settings' */
    _Atomic uint32_t actions_asked;

    /* And the server these. */
    uint32_t session;
    output_state outputs;
} live_state;

/* Takes LIVE_BYTES of memory. */
void live_open(live_state *live, uint8_t *memory, oido_engine *engine, uint32_t wait_ms);

/* Does the listener's next piece of work. False if there was none. */
bool live_work(live_state *live, const board_settings *settings);

/* Gives the engine up to a job. */
void live_pause(live_state *live);

/* Adds a RECORD_HEARD. */
void journal_heard(journal *records, const oido_heard *heard);

/* Turns every action's pin off. */
void outputs_open(app_state *app);

/* Works the pins, the console and the display. */
void outputs_attend(app_state *app, uint32_t now_ms);

#endif
