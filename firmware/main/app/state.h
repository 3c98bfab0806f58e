/* What the server and the worker share. They run on two cores with no lock: each field has one
 * writer at a time, and an atomic store publishes the plain writes before it.
 */
#ifndef OIDO_STATE_H
#define OIDO_STATE_H

#include <stdatomic.h>

#include "app.h"
#include "live.h"

/* Powers of two. The audio ring covers the link's delay, not the model's run: the host waits. */
#define AUDIO_RING_SAMPLES 4096
#define OUTPUT_RING_BYTES 1024

/* The rings of the running job. Positions count from the job's start. */
typedef struct {
    int16_t audio[AUDIO_RING_SAMPLES];
    _Atomic uint32_t audio_written, audio_read;
    _Atomic bool audio_ended;
    uint8_t output[OUTPUT_RING_BYTES];
    _Atomic uint32_t output_written, output_read;
} job_streams;

#define NO_JOB ((job_kind)0)

typedef enum {
    JOB_DONE,
    JOB_TESTING,
    JOB_TAKING_WORDS,
    JOB_LISTENING,
    JOB_FINISHING,
    JOB_ENDING
} job_phase;

/* The record on its way into the output ring. It is copied in pieces, so it may be of any length.
 */
typedef struct {
    enum { SENDING_NOTHING, SENDING_RESULT, SENDING_END } what;
    uint32_t piece;
    uint32_t piece_bytes_sent;
} record_cursor;

typedef struct {
    oido_engine *engine;
    job_phase phase;
    uint32_t word_samples, word_samples_taken;
    oido_result result;
    record_end end;
    record_cursor cursor;
    oido_stage stage;
    uint32_t stage_began; /* cycles */
} worker_state;

struct app_state {
    app_port port;

    /* The worker writes `status` and `image` once, before it leaves BOARD_STARTING. */
    _Atomic board_state state;
    oido_status status;
    oido_info image;
    _Atomic uint32_t pulse;

    /* The server asks for a job by counting `jobs_asked` up. It then leaves the streams alone until
     * the worker has emptied them and made `jobs_begun` equal. */
    uint32_t job;
    _Atomic job_kind kind;
    _Atomic uint32_t word_samples;
    _Atomic uint32_t jobs_asked, jobs_begun;
    job_streams streams;
    live_state live;
    uint32_t now_ms, job_heard_ms; /* the server's own: when a host last asked after a job */

    uint8_t reply[PROTOCOL_MESSAGE_BYTES]; /* the server's own */
    int16_t *sent_words;                   /* the worker's own: OIDO_WORDS_BYTES in PSRAM */
    worker_state worker;                   /* the worker's own */
};

/* Copies as much of the worker's record as the output ring takes. False if it took nothing. */
bool send_record(worker_state *worker, job_streams *streams);

static inline uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

#endif
