/* Oído: speech to text for the ESP32-S3.
 *
 *     oido_engine *engine;
 *     oido_config config = {.internal = {ram, ram_bytes}, .external = {psram, psram_bytes}};
 *     if (oido_open(image, image_bytes, &config, &engine) != OIDO_OK) ...
 *
 *     while (count > 0) {
 *         size_t taken = oido_push(engine, samples, count);
 *         samples += taken, count -= taken;
 *         while (oido_poll(engine, &result)) puts(result.text);
 *     }
 *     oido_finish(engine);
 *     while (oido_poll(engine, &result)) puts(result.text);
 *
 * The engine allocates nothing and keeps no global state. Use an engine from one task at a time.
 * On the chip, pin that task to a core, and run no vector (PIE) code on the other core meanwhile.
 */
#ifndef OIDO_H
#define OIDO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OIDO_SAMPLE_RATE 16000
#define OIDO_NAME_BYTES 32
/* An internal arena that gives full speed, and leaves room in 256 KiB for the stack and tables. */
#define OIDO_INTERNAL_BYTES 253952
/* The most that the lists of hot words and commands take together. */
#define OIDO_WORDS_BYTES 130944
/* `oido flash` writes the image to this partition, and those lists from the next sector on. */
#define OIDO_PARTITION "oido_model"
#define OIDO_SECTOR_BYTES 4096
/* A score is a logit times this. */
#define OIDO_SCORE_UNIT 128

typedef enum {
    OIDO_OK,
    OIDO_IMAGE_MISSING,   /* erased flash, or not a model image */
    OIDO_IMAGE_VERSION,   /* a model image of another format version */
    OIDO_IMAGE_TRUNCATED, /* shorter than its header says */
    OIDO_IMAGE_CORRUPT,   /* a checksum does not match */
    OIDO_IMAGE_INVALID,   /* intact, but its contents break the format's rules */
    OIDO_INTERNAL_RAM_SHORT,
    OIDO_EXTERNAL_RAM_SHORT,
    OIDO_SELF_TEST_FAILED,
    OIDO_WORDS_INVALID,
    OIDO_WORDS_NEED_CTC /* the model is a transducer */
} oido_status;

/* What the engine is busy with, for profiling. */
typedef enum {
    OIDO_STAGE_IDLE,
    OIDO_STAGE_LOG_MEL,
    OIDO_STAGE_SUBSAMPLING,
    OIDO_STAGE_FEED_FORWARD,
    OIDO_STAGE_PROJECTIONS,
    OIDO_STAGE_ATTENTION,
    OIDO_STAGE_CONVOLUTION,
    OIDO_STAGE_NORMS,
    OIDO_STAGE_HEAD,
    OIDO_STAGE_SEARCH,
    OIDO_STAGE_COUNT
} oido_stage;

typedef struct {
    void *base;
    size_t bytes;
} oido_arena;

typedef struct {
    oido_arena internal; /* on-chip RAM: activations */
    oido_arena external; /* PSRAM: features, long windows, and as many weights as fit */

    /* The rest is optional. `user` is passed to each callback. */
    void *user;
    /* Start fetching this range of flash or PSRAM into the data cache, and return. An earlier
     * request may be waited for. Ranges are at most 32 KiB. */
    void (*preload)(void *user, const void *address, size_t bytes);
    /* Called when the stage changes and before each matrix product, so it can feed a watchdog. */
    void (*on_stage)(void *user, oido_stage stage);
    /* Called with each output frame's scores, blank last; for a transducer, each decision's. */
    void (*on_scores)(void *user, const int16_t *scores, size_t classes);
} oido_config;

typedef struct {
    char profile[OIDO_NAME_BYTES];
    uint32_t image_bytes;
    uint32_t image_id;       /* the image's checksum: equal ids mean equal images */
    uint32_t window_samples; /* longer audio is split at a pause; so is a change of speaker */
    uint32_t internal_bytes; /* the most that the engine has used of each arena so far */
    uint32_t external_bytes;
    /* A bit for each vector kernel that oido_open found wrong on this chip, and replaced with
     * plain C. Results are still right, but slower. */
    uint32_t fallen_kernels;
} oido_info;

typedef struct {
    uint32_t start_ms; /* from the start of the clip */
    uint32_t end_ms;
    uint16_t text_offset; /* the word is text[text_offset .. text_offset + text_bytes) */
    uint16_t text_bytes;
    uint16_t confidence; /* thousandths */
} oido_word;

/* What a whole clip was, as a command. */
typedef struct {
    const char *text; /* the command's line in its list, or NULL for no match */
    uint16_t score;   /* thousandths, of the nearest command even if that is no match */
} oido_command;

/* One stretch of a clip. Its pointers are good until the next call on the engine. */
typedef struct {
    const char *text; /* UTF-8; may be empty */
    const char
        *partial; /* the words after `text` that may yet change; a later result settles them */
    const oido_command *command; /* NULL, unless this is `last` and there is a list of commands */
    const oido_word *words;
    uint32_t word_count;
    uint64_t digest; /* of every score of the clip so far */
    bool last;       /* the clip is done, and the next push starts another */
} oido_result;

typedef struct oido_engine oido_engine;

/* Checks the image and the chip's vector kernels, and plans memory. The image (16-byte aligned;
 * `bytes` may exceed its length) and both arenas must outlive the engine. There is nothing to
 * close. */
oido_status oido_open(const void *image, size_t bytes, const oido_config *config,
                      oido_engine **engine);

#ifdef ESP_PLATFORM
/* The short way: opens the model and the lists of words that `oido flash` wrote, with preloading.
 * Unless it fails, it keeps these amounts of the heap's internal RAM and PSRAM. */
oido_status oido_open_flashed(size_t internal_bytes, size_t external_bytes, oido_engine **engine);
#endif

/* Checks the image as oido_open does. In `info`, the arena sizes are the least that it can run in.
 */
oido_status oido_inspect(const void *image, size_t bytes, oido_info *info);

void oido_describe(const oido_engine *engine, oido_info *info);

/* Takes 16 kHz mono samples and returns how many: fewer than `count` when a window is full and
 * oido_poll has work to do. Results do not depend on how a clip is divided between calls. */
size_t oido_push(oido_engine *engine, const int16_t *samples, size_t count);

/* Ends the clip. Poll until a result is `last`. */
void oido_finish(oido_engine *engine);

/* Runs the model if a window is ready, which can take seconds. False if there was nothing to do. */
bool oido_poll(oido_engine *engine, oido_result *result);

/* Takes the hot words and commands in a build's words.bin, which is used in place (4-byte aligned;
 * erased flash may follow it). Each list in it replaces the one of its kind, and NULL removes both.
 * On a fault the lists stay as they were. Drops the clip in progress. */
oido_status oido_use_words(oido_engine *engine, const void *lists, size_t bytes);

/* Drops the clip in progress. */
void oido_reset(oido_engine *engine);

/* Transcribes the image's own short clip and compares the digest with the one that the host got
 * when it built the image. Drops the clip in progress. */
oido_status oido_self_test(oido_engine *engine, oido_result *result);

const char *oido_status_text(oido_status status);

#ifdef __cplusplus
}
#endif
#endif
