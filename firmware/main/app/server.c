/* Answers the host. Nothing here calls the engine, so the board answers while the model runs. */
#include <string.h>

#include "state.h"

#define REPLY_BIT 0x80
/* A host that vanishes in mid-job must not leave the board deaf. */
#define ABANDONED_MS 30000

static message_header reply_to(message_header request, message_type type) {
    return (message_header){(uint8_t)type, PROTOCOL_VERSION, request.tag};
}

static size_t write_info(app_state *app, message_header request) {
    message_info info = {
        .header = reply_to(request, MESSAGE_INFO),
        .state = (uint8_t)app->state,
        .reset_cause = (uint8_t)app->port.reset_cause,
        .receive_bytes = app->port.receive_bytes,
        .cpu_hz = app->port.cpu_hz,
        .internal_given = (uint32_t)app->port.internal.bytes,
        .external_given = (uint32_t)app->port.external.bytes,
    };
    if (info.state != BOARD_STARTING) {
        info.status = (uint8_t)app->status;
        info.image = app->image;
    }
    memcpy(app->reply, &info, sizeof info);
    return sizeof info;
}

static bool is_running(const app_state *app, uint32_t job) {
    return job != 0 && job == app->job && app->jobs_begun == app->jobs_asked;
}

static size_t write_progress(app_state *app, message_header request, uint32_t job) {
    const job_streams *streams = &app->streams;
    message_progress progress = {
        .header = reply_to(request, MESSAGE_PROGRESS), .job = app->job, .pulse = app->pulse};
    uint32_t bytes = 0;
    if (is_running(app, job)) {
        progress.samples_taken = streams->audio_written;
        progress.samples_limit = streams->audio_read + AUDIO_RING_SAMPLES;
        progress.output_offset = streams->output_read;
        progress.flags = streams->audio_ended ? FEED_ENDS_CLIP : 0;
        bytes = smaller(streams->output_written - progress.output_offset, PROTOCOL_DATA_BYTES);
    }
    memcpy(app->reply, &progress, sizeof progress);
    for (uint32_t i = 0; i < bytes; i++)
        app->reply[sizeof progress + i] =
            streams->output[(progress.output_offset + i) % OUTPUT_RING_BYTES];
    return sizeof progress + bytes;
}

static void start_job(app_state *app, const message_start *start) {
    if (app->state != BOARD_READY || start->job == app->job)
        return;
    app->job = start->job;
    app->kind = (job_kind)start->kind;
    app->word_samples = start->word_samples;
    app->jobs_asked = app->jobs_asked + 1;
}

static void feed_job(job_streams *streams, const message_feed *feed, const uint8_t *samples,
                     uint32_t count) {
    const uint32_t output_read = streams->output_read;
    if (feed->output_taken - output_read <= streams->output_written - output_read)
        streams->output_read = feed->output_taken;

    const uint32_t written = streams->audio_written;
    const uint32_t room = AUDIO_RING_SAMPLES - (written - streams->audio_read);
    if (streams->audio_ended || feed->first_sample != written || count > room)
        return;
    for (uint32_t i = 0; i < count; i++)
        streams->audio[(written + i) % AUDIO_RING_SAMPLES] =
            (int16_t)(samples[2 * i] | samples[2 * i + 1] << 8);
    streams->audio_written = written + count;
    streams->audio_ended = feed->flags & FEED_ENDS_CLIP;
}

static void drop_job(app_state *app) {
    if (app->job == 0 || app->port.microphone != MICROPHONE_ON ||
        (app->live.listening && app->jobs_begun == app->jobs_asked))
        return;
    app->job = 0;
    app->kind = NO_JOB;
    app->jobs_asked = app->jobs_asked + 1;
}

static const oido_listener *listener_of(const app_state *app) {
    return app->state == BOARD_READY ? app->live.listener : NULL;
}

static size_t write_live(app_state *app, const message_listen *request) {
    live_state *live = &app->live;
    if (request->attaches) {
        live->session = request->session;
        drop_job(app);
    }
    message_live reply = {.header = reply_to(request->header, MESSAGE_LIVE),
                          .session = live->session,
                          .output_offset =
                              request->attaches ? live->records.written : request->output_taken,
                          .samples_lost = live->microphone.lost,
                          .power = live->microphone.power,
                          .peak = (uint16_t)live->microphone.peak,
                          .microphone = (uint8_t)app->port.microphone,
                          .slot = (uint8_t)live->microphone.slot};
    uint32_t bytes = 0;
    if (listener_of(app)) { /* in this order, the output holds all that is done */
        const oido_listener_progress progress = oido_listener_report(live->listener);
        reply.samples_taken = progress.taken;
        reply.samples_done = progress.done;
        bytes = journal_read(&live->records, &reply.output_offset, app->reply + sizeof reply,
                             PROTOCOL_DATA_BYTES);
    }
    memcpy(app->reply, &reply, sizeof reply);
    return sizeof reply + bytes;
}

static size_t write_audio(app_state *app, const message_recall *request) {
    const message_recall reply = {reply_to(request->header, MESSAGE_AUDIO), request->first_sample};
    memcpy(app->reply, &reply, sizeof reply);
    if (!listener_of(app))
        return sizeof reply;
    int16_t samples[PROTOCOL_DATA_BYTES / sizeof(int16_t) / 4];
    size_t count = 0, more = 1;
    for (int piece = 0; piece < 4 && more; piece++, count += more) { /* to spare the stack */
        more = oido_listener_recall(app->live.listener, (uint32_t)(reply.first_sample + count),
                                    samples, sizeof samples / sizeof *samples);
        memcpy(app->reply + sizeof reply + count * sizeof *samples, samples,
               more * sizeof *samples);
    }
    return sizeof reply + count * sizeof *samples;
}

/* Writes the reply into app->reply and returns its length, or 0 for none. */
static size_t answer(app_state *app, const uint8_t *message, uint32_t bytes) {
    union {
        message_header header;
        message_start start;
        message_feed feed;
        message_listen listen;
        message_recall recall;
    } request;
    if (bytes < sizeof request.header || message[0] & REPLY_BIT)
        return 0;
    memcpy(&request, message, smaller(bytes, sizeof request));

    switch (request.header.version == PROTOCOL_VERSION ? request.header.type : MESSAGE_REFUSED) {
    case MESSAGE_HELLO:
        return write_info(app, request.header);
    case MESSAGE_START:
        if (bytes != sizeof request.start ||
            request.start.word_samples > OIDO_WORDS_BYTES / sizeof(int16_t) ||
            (request.start.kind != JOB_TRANSCRIBE && request.start.kind != JOB_SELF_TEST))
            break;
        start_job(app, &request.start);
        app->job_heard_ms = app->now_ms;
        return write_progress(app, request.header, request.start.job);
    case MESSAGE_FEED:
        if (bytes < sizeof request.feed || bytes % sizeof(int16_t) != 0)
            break;
        if (is_running(app, request.feed.job))
            feed_job(&app->streams, &request.feed, message + sizeof request.feed,
                     (uint32_t)((bytes - sizeof request.feed) / sizeof(int16_t)));
        app->job_heard_ms = app->now_ms;
        return write_progress(app, request.header, request.feed.job);
    case MESSAGE_LISTEN:
        if (bytes != sizeof request.listen)
            break;
        return write_live(app, &request.listen);
    case MESSAGE_RECALL:
        if (bytes != sizeof request.recall)
            break;
        return write_audio(app, &request.recall);
    }
    const message_header refusal = reply_to(request.header, MESSAGE_REFUSED);
    memcpy(app->reply, &refusal, sizeof refusal);
    return sizeof refusal;
}

size_t app_receive(app_state *app, app_link *link, const uint8_t *data, size_t bytes) {
    const size_t read = frame_decode(&link->decoder, data, bytes);
    const size_t reply_bytes = answer(app, link->decoder.message, link->decoder.message_bytes);
    link->reply_bytes = reply_bytes ? frame_encode(app->reply, reply_bytes, link->reply) : 0;
    return read;
}

void app_attend(app_state *app, uint32_t now_ms) {
    app->now_ms = now_ms;
    if (now_ms - app->job_heard_ms > ABANDONED_MS)
        drop_job(app);
    outputs_attend(app, now_ms);
}
