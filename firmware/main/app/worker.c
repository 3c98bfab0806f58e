/* Loads the model and runs the jobs. Every call on the engine is made here, from one task. */
#include <string.h>

#include "flashed_words.h"
#include "state.h"

size_t app_state_bytes(void) {
    return sizeof(app_state);
}

app_state *app_create(void *memory, const app_port *port) {
    app_state *app = memset(memory, 0, sizeof *app);
    app->port = *port;
    outputs_open(app);
    return app;
}

const char *app_state_text(const app_state *app) {
    switch (app->state) {
    case BOARD_STARTING:
        return "loading the model";
    case BOARD_READY:
        return "ready";
    case BOARD_NO_PARTITION:
        return "no model partition";
    case BOARD_HALTED:
        return "the chip was reset while it loaded the model";
    default:
        return oido_status_text(app->status);
    }
}

/* Charges the cycles since the last call to the stage that they were spent in. */
static void on_stage(void *user, oido_stage stage) {
    app_state *app = user;
    worker_state *worker = &app->worker;
    const uint32_t now = app->port.cycles ? app->port.cycles() : 0;
    if (worker->stage != OIDO_STAGE_IDLE) {
        worker->end.stage_cycles[worker->stage] += now - worker->stage_began;
        worker->end.final_cycles += now - worker->stage_began;
    }
    worker->stage = stage;
    worker->stage_began = now;
    atomic_store_explicit(&app->pulse, app->pulse + 1, memory_order_relaxed);
    if (app->port.feed_watchdog)
        app->port.feed_watchdog();
}

static oido_status use_flashed_words(const app_state *app) {
    return oido_use_flashed_words(app->worker.engine, app->port.model, app->port.model_bytes);
}

static board_state load_model(app_state *app) {
    const app_port *port = &app->port;
    if (port->start_failed)
        return BOARD_HALTED;
    if (!port->model)
        return BOARD_NO_PARTITION;

    const bool listens = port->microphone == MICROPHONE_ON;
    const uint32_t own_bytes = OIDO_WORDS_BYTES + (listens ? LIVE_BYTES : 0);
    uint8_t *psram = port->external.base;
    oido_arena external = {NULL, 0};
    app->sent_words = port->external.base;
    if (port->external.bytes > own_bytes)
        external = (oido_arena){psram + own_bytes, port->external.bytes - own_bytes};
    const oido_config config = {.internal = port->internal,
                                .external = external,
                                .user = app,
                                .preload = port->preload,
                                .on_stage = on_stage};
    app->status = oido_open(port->model, port->model_bytes, &config, &app->worker.engine);
    if (app->status == OIDO_OK) {
        oido_describe(app->worker.engine, &app->image);
        app->status = use_flashed_words(app);
    }
    if (app->status == OIDO_INTERNAL_RAM_SHORT || app->status == OIDO_EXTERNAL_RAM_SHORT) {
        oido_inspect(port->model, port->model_bytes, &app->image);
        app->image.external_bytes += own_bytes;
    }
    if (app->status == OIDO_OK && listens)
        live_open(&app->live, psram + OIDO_WORDS_BYTES, app->worker.engine,
                  port->settings->wait_ms);
    return app->status == OIDO_OK ? BOARD_READY : BOARD_REFUSED;
}

static void begin_job(app_state *app) {
    const uint32_t asked = app->jobs_asked; /* before `kind`: a later START is seen next time */
    job_streams *streams = &app->streams;
    const job_kind kind = app->kind;
    live_pause(&app->live);
    use_flashed_words(app);
    app->worker = (worker_state){
        .engine = app->worker.engine,
        .phase = kind == NO_JOB          ? JOB_DONE
                 : kind == JOB_SELF_TEST ? JOB_TESTING
                                         : JOB_TAKING_WORDS,
        .word_samples = app->word_samples,
        .stage = OIDO_STAGE_IDLE,
    };
    streams->audio_written = 0;
    streams->audio_read = 0;
    streams->audio_ended = false;
    streams->output_written = 0;
    streams->output_read = 0;
    app->jobs_begun = asked;
}

static void run_self_test(worker_state *worker) {
    worker->end.status = oido_self_test(worker->engine, &worker->result);
    if (worker->end.status == OIDO_OK)
        worker->cursor.what = SENDING_RESULT;
    worker->phase = JOB_ENDING;
}

static bool take_result(worker_state *worker) {
    if (!oido_poll(worker->engine, &worker->result))
        return false;
    worker->cursor.what = SENDING_RESULT;
    if (worker->result.last)
        worker->phase = JOB_ENDING;
    return true;
}

static bool take_words(worker_state *worker, job_streams *streams, int16_t *words) {
    const bool ended = streams->audio_ended; /* before the count, which is then final */
    const uint32_t before = worker->word_samples_taken;
    const uint32_t taken = smaller(streams->audio_written, worker->word_samples);
    for (uint32_t i = before; i < taken; i++)
        words[i] = streams->audio[i % AUDIO_RING_SAMPLES];
    streams->audio_read = worker->word_samples_taken = taken;
    if (taken < worker->word_samples && !ended)
        return taken > before;
    worker->end.status = oido_use_words(worker->engine, words, taken * sizeof *words);
    worker->phase = worker->end.status == OIDO_OK ? JOB_LISTENING : JOB_ENDING;
    return true;
}

/* `final_cycles` is how far the engine would lag behind a microphone. Work adds to it, and the time
 * that these samples would have taken to arrive pays it off. */
static void catch_up(record_end *end, uint32_t samples, uint32_t cpu_hz) {
    const uint32_t cycles = samples * (cpu_hz / OIDO_SAMPLE_RATE);
    end->final_cycles = end->final_cycles > cycles ? end->final_cycles - cycles : 0;
}

static bool take_audio(worker_state *worker, job_streams *streams, uint32_t cpu_hz) {
    const bool ended = streams->audio_ended; /* before the count, which is then final */
    const uint32_t read = streams->audio_read, waiting = streams->audio_written - read;
    const uint32_t first = read % AUDIO_RING_SAMPLES;
    if (waiting > 0) {
        const uint32_t count = smaller(waiting, AUDIO_RING_SAMPLES - first);
        const uint32_t taken = (uint32_t)oido_push(worker->engine, streams->audio + first, count);
        streams->audio_read = read + taken;
        catch_up(&worker->end, taken, cpu_hz);
    } else if (ended) {
        worker->phase = JOB_FINISHING;
        oido_finish(worker->engine);
    }
    return waiting > 0 || ended;
}

static void end_job(worker_state *worker) {
    oido_info info;
    oido_describe(worker->engine, &info);
    worker->end.header = (record_header){RECORD_END, sizeof worker->end};
    worker->end.image_id = info.image_id;
    worker->end.internal_bytes = info.internal_bytes;
    worker->end.external_bytes = info.external_bytes;
    worker->cursor.what = SENDING_END;
    worker->phase = JOB_DONE;
}

static bool listen_meanwhile(app_state *app) {
    live_state *live = &app->live;
    if (!live->listener)
        return false;
    if (!live->listening) {
        use_flashed_words(app); /* the job may have had its own */
        oido_listener_restart(live->listener);
        live->listening = true;
    }
    return live_work(live, app->port.settings);
}

static bool advance_job(app_state *app) {
    worker_state *worker = &app->worker;
    job_streams *streams = &app->streams;
    /* A result points into the engine, which must rest until it is copied out. */
    if (worker->cursor.what != SENDING_NOTHING)
        return send_record(worker, streams);
    switch (worker->phase) {
    case JOB_TESTING:
        run_self_test(worker);
        return true;
    case JOB_TAKING_WORDS:
        return take_words(worker, streams, app->sent_words);
    case JOB_LISTENING:
        return take_result(worker) || take_audio(worker, streams, app->port.cpu_hz);
    case JOB_FINISHING:
        return take_result(worker);
    case JOB_ENDING:
        end_job(worker);
        return true;
    default:
        return listen_meanwhile(app);
    }
}

bool app_work(app_state *app) {
    bool worked = true;
    if (app->state == BOARD_STARTING)
        app->state = load_model(app);
    else if (app->jobs_begun != app->jobs_asked)
        begin_job(app);
    else
        worked = advance_job(app);

    if (app->worker.stage != OIDO_STAGE_IDLE)
        on_stage(app, OIDO_STAGE_IDLE); /* waiting for audio is no stage's time */
    if (app->port.feed_watchdog)
        app->port.feed_watchdog();
    return worked;
}
