/* What the firmware does around the engine, cut down to what the simulated chip needs. */
#include "core.h"
#include "oido.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* Python reads these. A result holds pointers, so it is spelt out in words. */
oido_info runner_info;
struct {
    uint32_t text, text_bytes, words, word_count, digest_low, digest_high;
    uint32_t has_command, command, command_bytes, command_score;
} runner_result;

static oido_engine *engine;
static oido_config config;

static void preload(void *user, const void *address, size_t bytes) {
    (void)user;
    REGISTER(SIM_PRELOAD_ADDRESS) = (uintptr_t)address;
    REGISTER(SIM_PRELOAD_BYTES) = bytes;
}

static void on_stage(void *user, oido_stage stage) {
    (void)user;
    REGISTER(SIM_STAGE) = stage;
}

oido_status runner_open(const void *image, size_t image_bytes, void *internal,
                        size_t internal_bytes, void *external, size_t external_bytes) {
    config.internal = (oido_arena){internal, internal_bytes};
    config.external = (oido_arena){external, external_bytes};
    config.preload = preload;
    config.on_stage = on_stage;
    return oido_open(image, image_bytes, &config, &engine);
}

oido_status runner_use_words(const void *lists, size_t bytes) {
    return oido_use_words(engine, lists, bytes);
}

void runner_describe(void) {
    oido_describe(engine, &runner_info);
}

size_t runner_push(const int16_t *samples, size_t count) {
    return oido_push(engine, samples, count);
}

void runner_finish(void) {
    oido_finish(engine);
}

static uint32_t length(const char *text) {
    uint32_t bytes = 0;
    while (text && text[bytes])
        bytes++;
    return bytes;
}

int runner_poll(void) {
    oido_result result;
    if (!oido_poll(engine, &result))
        return 0;
    runner_result.text = (uintptr_t)result.text;
    runner_result.text_bytes = length(result.text);
    runner_result.has_command = result.command != NULL;
    if (result.command) {
        runner_result.command = (uintptr_t)result.command->text;
        runner_result.command_bytes = length(result.command->text);
        runner_result.command_score = result.command->score;
    }
    runner_result.words = (uintptr_t)result.words;
    runner_result.word_count = result.word_count;
    runner_result.digest_low = (uint32_t)result.digest;
    runner_result.digest_high = (uint32_t)(result.digest >> 32);
    return 1;
}
