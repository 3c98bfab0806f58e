/* oido.h without a model, so that a fuzzer gets through thousands of jobs. The digest hashes the
 * samples, and each sample becomes a word: results are then far longer than the output ring. */
#include "stand_in_engine.h"

#include <string.h>

#include "guess.h"

struct oido_engine {
    oido_config config;
    uint32_t count;
    uint64_t digest;
    bool finishing;
    oido_word words[STAND_IN_WINDOW];
    char text[STAND_IN_WINDOW + 1];
};

oido_status oido_open(const void *image, size_t bytes, const oido_config *config,
                      oido_engine **engine) {
    (void)image, (void)bytes;
    if (config->internal.bytes < sizeof **engine)
        return OIDO_INTERNAL_RAM_SHORT;
    *engine = config->internal.base;
    (*engine)->config = *config;
    oido_reset(*engine);
    return OIDO_OK;
}

oido_status oido_inspect(const void *image, size_t bytes, oido_info *info) {
    (void)image, (void)bytes;
    oido_describe(NULL, info);
    return OIDO_OK;
}

void oido_describe(const oido_engine *engine, oido_info *info) {
    (void)engine;
    *info = (oido_info){.profile = "stand-in", .window_samples = STAND_IN_WINDOW};
}

void oido_reset(oido_engine *engine) {
    engine->count = 0;
    engine->digest = 0;
    engine->finishing = false;
}

size_t oido_push(oido_engine *engine, const int16_t *samples, size_t count) {
    size_t taken = 0;
    engine->config.on_stage(engine->config.user, OIDO_STAGE_LOG_MEL);
    for (; taken < count && engine->count < STAND_IN_WINDOW; taken++, engine->count++) {
        engine->digest = stand_in_digest(engine->digest, samples[taken]);
        engine->text[engine->count] = stand_in_letter(samples[taken]);
        engine->words[engine->count] = (oido_word){.text_offset = (uint16_t)engine->count};
    }
    return taken;
}

void oido_finish(oido_engine *engine) {
    engine->finishing = true;
}

bool oido_poll(oido_engine *engine, oido_result *result) {
    if (engine->count < STAND_IN_WINDOW && !engine->finishing)
        return false;
    engine->text[engine->count] = 0;
    *result = (oido_result){.text = engine->text,
                            .partial = "",
                            .words = engine->words,
                            .word_count = engine->count,
                            .digest = engine->digest,
                            .last = engine->finishing};
    engine->count = 0;
    if (engine->finishing)
        oido_reset(engine);
    return true;
}

void oido_work_ahead(oido_engine *engine, oido_guesser *guesser) {
    (void)engine, (void)guesser;
}

void oido_guess(oido_engine *engine, oido_guesser *guesser, oido_result *result) {
    (void)engine;
    guesser->is_wrong(guesser->user);
    *result = (oido_result){.text = "", .partial = "", .last = true};
}

oido_status oido_self_test(oido_engine *engine, oido_result *result) {
    oido_finish(engine);
    return oido_poll(engine, result) ? OIDO_OK : OIDO_SELF_TEST_FAILED;
}

const char *oido_status_text(oido_status status) {
    return status == OIDO_OK ? "ok" : "failed";
}

oido_status oido_use_words(oido_engine *engine, const void *lists, size_t bytes) {
    oido_reset(engine);
    const bool is_refused = bytes > 0 && ((const uint8_t *)lists)[bytes - 1] % 2 == 1;
    return is_refused ? OIDO_WORDS_INVALID : OIDO_OK;
}
