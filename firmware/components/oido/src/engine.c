/* The public interface: memory at load, and the flow of a clip through its windows. */
#include "engine.h"

#include "cuts.h"

_Static_assert(sizeof(oido_spectrum_scratch) <= OIDO_KERNEL_CHECK_BYTES, "it has the same room");

static void describe_image(const oido_header *header, oido_info *info) {
    const oido_shape *shape = &header->shape;
    const oido_mark encoder = oido_encoder_least_bytes(shape);
    const int32_t overhead = oido_arena_overhead() + 2 * OIDO_BUFFER_SLACK;
    memcpy(info->profile, header->profile, sizeof info->profile);
    info->image_bytes = header->image_bytes;
    info->image_id = header->checksum;
    info->fallen_kernels = 0;
    info->window_samples = (uint32_t)shape->window_frames * OIDO_SUBSAMPLING * OIDO_HOP_SAMPLES;
    info->internal_bytes =
        (uint32_t)(overhead + (int32_t)sizeof(oido_engine) + oido_row_scratch_bytes(shape) +
                   oido_max(encoder.internal, OIDO_KERNEL_CHECK_BYTES));
    info->external_bytes = (uint32_t)(overhead + encoder.external + oido_spectrogram_bytes(shape) +
                                      oido_past_bytes(shape) + oido_search_bytes(shape));
}

oido_status oido_inspect(const void *image, size_t bytes, oido_info *info) {
    oido_status status = oido_check_image(image, bytes);
    if (status == OIDO_OK)
        describe_image(image, info);
    return status;
}

static void choose_kernels(oido_engine *engine) {
    engine->kernels = *oido_fastest_kernels();
    engine->fallen_kernels = 0;
#ifdef OIDO_ESP32S3
    const oido_runtime *runtime = &engine->runtime;
    oido_stack unused = runtime->memory.internal;
    engine->fallen_kernels = oido_check_kernels(
        &engine->kernels, oido_take(&unused, OIDO_KERNEL_CHECK_BYTES),
        oido_contents(&runtime->weights, &oido_image_front(engine->header)->spectrum),
        runtime->shape.mels);
#endif
}

oido_status oido_open(const void *image, size_t bytes, const oido_config *config,
                      oido_engine **opened) {
    oido_info least;
    oido_status status = oido_inspect(image, bytes, &least);
    if (status != OIDO_OK)
        return status;
    if (config->internal.bytes < least.internal_bytes)
        return OIDO_INTERNAL_RAM_SHORT;
    if (config->external.bytes < least.external_bytes)
        return OIDO_EXTERNAL_RAM_SHORT;

    const oido_header *header = image;
    oido_memory memory = {oido_stack_on(config->internal), oido_stack_on(config->external)};
    oido_engine *engine = oido_take(&memory.internal, sizeof *engine);
    oido_runtime *runtime = &engine->runtime;
    *runtime = (oido_runtime){
        .shape = header->shape, .config = *config, .kernels = &engine->kernels, .memory = memory};

    runtime->row = oido_take(&runtime->memory.internal, oido_row_scratch_bytes(&runtime->shape));

    oido_stack *external = &runtime->memory.external;
    oido_weights_open(&runtime->weights, header, &runtime->config, external,
                      oido_max(external->bytes - (int32_t)least.external_bytes, 0));
    engine->header =
        runtime->weights.copy_bytes ? (const oido_header *)runtime->weights.copy : header;
    choose_kernels(engine);
    const oido_tensor *statistics = &oido_image_front(engine->header)->statistics;
    oido_spectrogram_open(&engine->spectrogram, &runtime->shape,
                          oido_contents(&runtime->weights, statistics), external);
    engine->past.memory = oido_take(external, oido_past_bytes(&runtime->shape));
    oido_search_open(&engine->search, runtime, engine->header);
    oido_reset(engine);
    *opened = engine;
    return OIDO_OK;
}

void oido_describe(const oido_engine *engine, oido_info *info) {
    describe_image(engine->header, info);
    info->fallen_kernels = engine->fallen_kernels;
    info->internal_bytes = (uint32_t)engine->runtime.memory.internal.peak;
    info->external_bytes = (uint32_t)engine->runtime.memory.external.peak;
}

void oido_reset(oido_engine *engine) {
    const oido_tensor *spectrum = &oido_image_front(engine->header)->spectrum;
    oido_log_mel_start(&engine->log_mel, oido_contents(&engine->runtime.weights, spectrum),
                       engine->runtime.shape.mels);
    oido_search_start_clip(&engine->search);
    oido_spectrogram_start_clip(&engine->spectrogram);
    engine->past = (oido_past){.memory = engine->past.memory};
    engine->was_speech = false;
    engine->frames_done = 0;
    engine->finished = false;
}

oido_status oido_use_words(oido_engine *engine, const void *lists, size_t bytes) {
    const oido_status status = oido_search_use_words(&engine->search, lists, bytes);
    oido_reset(engine);
    return status;
}

static bool window_is_full(const oido_engine *engine) {
    return engine->spectrogram.frames == engine->spectrogram.capacity;
}

void oido_add_frame(oido_engine *engine) {
    oido_memory *memory = &engine->runtime.memory;
    oido_spectrogram *spectrogram = &engine->spectrogram;
    const oido_mark mark = oido_mark_memory(memory);
    oido_log_mel_frame(&engine->log_mel, engine->runtime.kernels,
                       oido_take(&memory->internal, sizeof(oido_spectrum_scratch)),
                       spectrogram->values + spectrogram->frames, spectrogram->stride);
    oido_spectrogram_add(spectrogram);
    oido_release(memory, mark);
}

size_t oido_push(oido_engine *engine, const int16_t *samples, size_t count) {
    size_t taken = 0;
    oido_enter(&engine->runtime, OIDO_STAGE_LOG_MEL);
    while (taken < count && !engine->finished) {
        taken += (size_t)oido_log_mel_push(&engine->log_mel, samples + taken, count - taken);
        if (!oido_log_mel_ready(&engine->log_mel) || window_is_full(engine))
            break;
        oido_add_frame(engine);
    }
    oido_enter(&engine->runtime, OIDO_STAGE_IDLE);
    return taken;
}

void oido_finish(oido_engine *engine) {
    engine->finished = true;
}

/* Adds the frames that are due, and returns whether one is left that the window has no room for. */
static bool window_overflows(oido_engine *engine) {
    while (oido_log_mel_ready(&engine->log_mel) ||
           (engine->finished && oido_log_mel_pad(&engine->log_mel))) {
        if (window_is_full(engine))
            return true;
        oido_enter(&engine->runtime, OIDO_STAGE_LOG_MEL);
        oido_add_frame(engine);
    }
    return false;
}

/* Runs one window: all that is left of a clip, a stream's next step, or an utterance up to a pause.
 * Returns whether it was the clip's last. */
static bool transcribe(oido_engine *engine, bool ended) {
    const oido_shape *shape = &engine->runtime.shape;
    oido_spectrogram *spectrogram = &engine->spectrogram;
    oido_past *past = &engine->past;
    oido_enter(&engine->runtime, OIDO_STAGE_LOG_MEL);
    const int32_t features = shape->chunk_frames
                                 ? spectrogram->frames
                                 : oido_next_stretch(spectrogram, ended, engine->frames_done > 0);
    const bool last = ended && features == spectrogram->frames;
    past->advance = last ? 0 : shape->chunk_frames;
    const int32_t streamed = past->advance * OIDO_SUBSAMPLING;

    /* A stream's window may be too short to judge, so it runs on for one step after speech. */
    const bool is_speech = oido_spectrogram_varies(spectrogram, features);
    const bool runs = features > 0 && (is_speech || engine->was_speech);
    oido_search_start_window(&engine->search, engine->frames_done);
    if (runs) {
        oido_spectrogram_measure(spectrogram, features, streamed);
        const oido_window window = {
            .spectrogram = spectrogram, .features = features, .past = *past};
        oido_encode(&engine->runtime, engine->header, &window, &engine->search);
    }

    past->continued = runs && streamed;
    past->frames = runs ? oido_min(past->frames + past->advance, shape->left_frames) : 0;
    engine->was_speech = is_speech && streamed;
    oido_spectrogram_drop(spectrogram, streamed ? streamed : features);
    engine->frames_done += (uint32_t)(streamed ? streamed : features) / OIDO_SUBSAMPLING;
    return last;
}

/* Gives the words of the windows since the last result. */
static void give(oido_engine *engine, bool last, oido_result *result) {
    oido_search_result(&engine->search, last, result);
    if (last)
        oido_reset(engine);
}

bool oido_poll(oido_engine *engine, oido_result *result) {
    const bool overflows = window_overflows(engine), ready = overflows || engine->finished;
    if (ready)
        give(engine, transcribe(engine, !overflows), result);
    oido_enter(&engine->runtime, OIDO_STAGE_IDLE);
    return ready;
}

oido_status oido_self_test(oido_engine *engine, oido_result *result) {
    const oido_tensor *clip = &oido_image_back(engine->header)->known_answer;
    oido_reset(engine);
    const int16_t *samples = oido_contents(&engine->runtime.weights, clip);
    const size_t count = (size_t)clip->columns;
    for (size_t taken = 0; (taken += oido_push(engine, samples + taken, count - taken)) < count;)
        transcribe(engine, false);
    oido_finish(engine);
    while (!transcribe(engine, !window_overflows(engine)))
        ;
    give(engine, true, result);
    oido_enter(&engine->runtime, OIDO_STAGE_IDLE);
    return result->digest == engine->header->known_digest ? OIDO_OK : OIDO_SELF_TEST_FAILED;
}

const char *oido_status_text(oido_status status) {
    switch (status) {
    case OIDO_OK:
        return "no fault";
    case OIDO_IMAGE_MISSING:
        return "it is erased, or is not a model image";
    case OIDO_IMAGE_VERSION:
        return "it is of another format version";
    case OIDO_IMAGE_TRUNCATED:
        return "it is cut short";
    case OIDO_IMAGE_CORRUPT:
        return "it is corrupt or half-written (its checksum does not match)";
    case OIDO_IMAGE_INVALID:
        return "its contents break the format's rules";
    case OIDO_INTERNAL_RAM_SHORT:
        return "there is too little internal RAM";
    case OIDO_EXTERNAL_RAM_SHORT:
        return "there is too little PSRAM";
    case OIDO_WORDS_INVALID:
        return "the lists of hot words and commands are damaged";
    case OIDO_WORDS_NEED_CTC:
        return "hot words and commands need a CTC model, and this is a transducer";
    case OIDO_SELF_TEST_FAILED:
        return "its known-answer clip gave another result than on the host";
    }
    return "unknown fault";
}
