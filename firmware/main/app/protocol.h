/* The serial protocol's messages. docs/protocol.md tells how they are used.
 *
 * The host asks and the board answers, one reply for each request. Every request can be repeated
 * without harm, so the host mends any loss by sending again. Structs are the wire's bytes:
 * little-endian, with no padding.
 */
#ifndef OIDO_PROTOCOL_H
#define OIDO_PROTOCOL_H

#include "oido.h"

#define PROTOCOL_VERSION 1
#define PROTOCOL_BAUD 921600
/* The most audio in a request, and the most output in a reply. */
#define PROTOCOL_DATA_BYTES 1024
#define PROTOCOL_MESSAGE_BYTES (PROTOCOL_DATA_BYTES + 32)

/* Replies have the top bit set, so that neither side answers an echo. */
typedef enum {
    MESSAGE_HELLO = 0x01,    /* message_header alone; answered by INFO */
    MESSAGE_START = 0x02,    /* message_start; answered by PROGRESS */
    MESSAGE_FEED = 0x03,     /* message_feed, then samples; answered by PROGRESS */
    MESSAGE_LISTEN = 0x04,   /* message_listen; answered by LIVE */
    MESSAGE_RECALL = 0x05,   /* message_recall; answered by AUDIO */
    MESSAGE_REFUSED = 0x80,  /* message_header alone: unknown, malformed or of another version */
    MESSAGE_INFO = 0x81,     /* message_info */
    MESSAGE_PROGRESS = 0x82, /* message_progress, then output */
    MESSAGE_LIVE = 0x83,     /* message_live, then output */
    MESSAGE_AUDIO = 0x84,    /* message_recall, then up to 512 samples: none if they are gone */
} message_type;

/* The same in every version of the protocol. */
typedef struct {
    uint8_t type;
    uint8_t version;
    uint16_t tag; /* a reply repeats its request's */
} message_header;

typedef enum {
    BOARD_STARTING,     /* checking and loading the model */
    BOARD_READY,        /* the only state in which jobs run */
    BOARD_NO_PARTITION, /* the partition table has no model partition */
    BOARD_REFUSED,      /* the engine would not open; `status` says why */
    BOARD_HALTED,       /* the last start ended in a crash or a brownout, so this one was skipped */
} board_state;

typedef enum { RESET_NORMAL, RESET_CRASH, RESET_BROWNOUT } reset_cause;

typedef struct {
    message_header header;
    uint8_t state;       /* board_state */
    uint8_t status;      /* oido_status */
    uint8_t reset_cause; /* of the latest start */
    uint8_t reserved;
    uint32_t receive_bytes;  /* the host keeps its unanswered frames within this */
    uint32_t cpu_hz;         /* 0 where cycles are not counted */
    uint32_t internal_given; /* bytes of each arena */
    uint32_t external_given;
    /* From oido_inspect, where the image is sound but memory is short; else from oido_describe. */
    oido_info image;
} message_info;

typedef enum { JOB_TRANSCRIBE = 1, JOB_SELF_TEST = 2 } job_kind;

/* Replaces whatever job the board has. */
typedef struct {
    message_header header;
    uint32_t job; /* chosen at random by the host; never 0 */
    uint16_t kind;
    /* The job's first so many samples are not audio but lists for oido_use_words, which replace
     * those of their kind in flash for this job. */
    uint16_t word_samples;
} message_start;

#define FEED_ENDS_CLIP 1

typedef struct {
    message_header header;
    uint32_t job;
    uint32_t first_sample; /* the samples count only if this is the board's `samples_taken` */
    uint32_t output_taken; /* the board may forget its output up to here */
    uint32_t flags;
} message_feed;

typedef struct {
    message_header header;
    uint32_t job;           /* the board's own: another than the host's means that one is lost */
    uint32_t samples_taken; /* counted from the start of the job, as are the next two */
    uint32_t samples_limit; /* there is room for the samples before this one */
    uint32_t output_offset; /* of the bytes that follow */
    uint32_t pulse;         /* changes while the engine works */
    uint32_t flags;         /* FEED_ENDS_CLIP once the board knows where the clip ends */
} message_progress;

/* A board with a microphone listens whenever it has no job. A host only looks on. */
typedef struct {
    message_header header;
    uint32_t session;      /* chosen at random by the host; never 0 */
    uint32_t attaches;     /* not 0: take this session, drop any job, and send no earlier output */
    uint32_t output_taken; /* send what follows this */
} message_listen;

typedef enum {
    MICROPHONE_NO_SETTINGS, /* they are missing, damaged or of another version */
    MICROPHONE_NONE,        /* they name none */
    MICROPHONE_FAILED,      /* its driver would not start */
    MICROPHONE_ON,
} microphone_status;

typedef struct {
    message_header header;
    uint32_t session;       /* the board's own: another than the host's means that one is lost */
    uint32_t output_offset; /* past `output_taken` if the board has had to forget some */
    uint32_t samples_taken; /* these two as in oido_listener_progress */
    uint32_t samples_done;
    uint32_t samples_lost; /* since the board started */
    uint32_t power;        /* the mean square of the latest 0.1 s */
    uint16_t peak;
    uint8_t microphone; /* microphone_status */
    uint8_t slot;       /* 0 for left */
} message_live;

typedef struct {
    message_header header;
    uint32_t first_sample;
} message_recall;

/* A job's output is a stream of records. A host skips the kinds that it does not know. */
typedef enum {
    /* record_result, then its record_words, its text, its command and, to its end, its partial */
    RECORD_RESULT = 1,
    RECORD_END = 2,   /* record_end: the job is done */
    RECORD_HEARD = 3, /* record_heard, then a whole RECORD_RESULT: all that LIVE carries */
} record_kind;

typedef struct {
    uint32_t kind;
    uint32_t bytes; /* of the whole record, this header included */
} record_header;

typedef struct {
    record_header header;
    uint64_t digest;
    uint32_t word_count;
    uint32_t text_bytes;
    uint32_t command_bytes; /* 0 for no match */
    int32_t command_score;  /* NO_COMMANDS unless the result has an oido_command */
} record_result;
#define NO_COMMANDS (-1)

/* As oido_heard. */
typedef struct {
    record_header header;
    uint32_t start, end;
    uint32_t last;
} record_heard;

/* As oido_word. */
typedef struct {
    uint32_t start_ms;
    uint32_t end_ms;
    uint16_t text_offset;
    uint16_t text_bytes;
    uint16_t confidence;
    uint16_t reserved;
} record_word;

typedef struct {
    record_header header;
    uint32_t status;         /* oido_status */
    uint32_t image_id;       /* of the model that did the job */
    uint32_t internal_bytes; /* the most that the engine has used since the board started */
    uint32_t external_bytes;
    uint64_t final_cycles; /* from the last sample to the last result, had audio come live */
    uint64_t stage_cycles[OIDO_STAGE_COUNT];
} record_end;

/* The engine's types are part of the wire. When these fail, raise PROTOCOL_VERSION. */
_Static_assert(sizeof(message_info) == 80, "oido_info has changed");
_Static_assert(sizeof(message_live) == PROTOCOL_MESSAGE_BYTES - PROTOCOL_DATA_BYTES, "no room");
_Static_assert(OIDO_STAGE_COUNT == 10, "the stages have changed");

#endif
