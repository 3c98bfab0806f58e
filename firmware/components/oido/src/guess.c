/* A short clip is done within about the listener's wait, and runs as any other. A longer one saves
 * time in two ways, which can change its result a little:
 *
 *   - Its search has a narrower beam.
 *   - Its front end runs ahead, each step normalised by the statistics of the clip up to there.
 */
#include "guess.h"

#include "engine.h"

#define HURRIED_FEATURES 256 /* 2.56 s */
#define HURRIED_BEAM 4
/* In encoder frames: 3.84 s, and then 0.64 s at a time. Statistics of less would cost accuracy. */
#define FIRST_STEP 96
#define STEP 16

/* The guesser's memory: a copy of the log-mel state, and as many of the front end's rows as fit. */
typedef struct {
    oido_log_mel *log_mel;
    oido_sums rows;
} room;

static room room_of(const oido_engine *engine, const oido_guesser *guesser) {
    const int32_t width = engine->runtime.shape.width;
    oido_stack stack = oido_stack_on(guesser->memory);
    oido_log_mel *log_mel = oido_take(&stack, sizeof *log_mel);
    const int32_t rows = (stack.bytes - stack.used) / (2 * width + (int32_t)sizeof(oido_level));
    int16_t *values = oido_take(&stack, 0);
    return (room){log_mel, {values, (oido_level *)(values + rows * width), rows, width}};
}

/* Normalises by the first `features` frames. */
static oido_window window_of(oido_engine *engine, int32_t features) {
    oido_enter(&engine->runtime, OIDO_STAGE_LOG_MEL);
    oido_spectrogram_measure(&engine->spectrogram, features, 0);
    return (oido_window){
        .spectrogram = &engine->spectrogram, .features = features, .past = engine->past};
}

void oido_work_ahead(oido_engine *engine, oido_guesser *guesser) {
    const oido_sums rows = room_of(engine, guesser).rows;
    while (engine->runtime.shape.enhancer_blocks == 0) { /* which needs the whole clip first */
        const int32_t first = guesser->frames_ahead, end = first ? first + STEP : FIRST_STEP;
        /* A guess always has at least one row left to make. */
        if (end > rows.rows || end * OIDO_SUBSAMPLING >= engine->spectrogram.frames)
            break;
        const oido_window window = window_of(engine, end * OIDO_SUBSAMPLING);
        const oido_sums step = oido_sums_part(&rows, first, end - first);
        oido_subsample(&engine->runtime, oido_image_front(engine->header), &window, first, &step);
        guesser->frames_ahead = end;
    }
    oido_enter(&engine->runtime, OIDO_STAGE_IDLE);
}

void oido_guess(oido_engine *engine, oido_guesser *guesser, oido_result *result) {
    oido_spectrogram *spectrogram = &engine->spectrogram;
    oido_search *search = &engine->search;
    const room kept = room_of(engine, guesser);
    const int32_t frames = spectrogram->frames, beam = search->beam.width;
    oido_work_ahead(engine, guesser);

    oido_enter(&engine->runtime, OIDO_STAGE_LOG_MEL);
    *kept.log_mel = engine->log_mel;
    while (oido_log_mel_pad(&engine->log_mel))
        oido_add_frame(engine);
    if (spectrogram->frames > HURRIED_FEATURES)
        search->beam.width = oido_min(beam, HURRIED_BEAM);

    oido_search_start_window(search, 0);
    if (oido_spectrogram_varies(spectrogram, spectrogram->frames)) {
        oido_window window = window_of(engine, spectrogram->frames);
        window.guesser = guesser;
        window.ahead = oido_sums_part(&kept.rows, 0, guesser->frames_ahead);
        oido_encode(&engine->runtime, engine->header, &window, search);
    }
    oido_search_result(search, true, result);

    search->beam.width = beam;
    oido_search_start_clip(search);
    spectrogram->frames = frames;
    engine->log_mel = *kept.log_mel;
    oido_enter(&engine->runtime, OIDO_STAGE_IDLE);
}
