/* fuzz_application SEED ROUNDS
 *
 * Each round throws noise, damaged frames and sound frames with wild fields at the application,
 * with any sound in its microphone, and then requires a well-behaved job to give the right results.
 * The worker has its own thread.
 */
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "live.h"
#include "stand_in_engine.h"

#define MOST_SAMPLES 6000

static app_state *app;
static app_link *link_to_host;
static frame_decoder replies;
static message_progress progress; /* the latest */
static message_live live;
static atomic_bool stopping;
static uint64_t random_state;

static uint32_t below(uint64_t limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((random_state >> 32) % limit);
}

static void *run_worker(void *unused) {
    while (!stopping)
        if (!app_work(app))
            sched_yield();
    return unused;
}

/* In pieces of any size, each in a block of its own so that a read past its end is seen. */
static void deliver(const uint8_t *data, size_t bytes) {
    while (bytes > 0) {
        const size_t offered = 1 + below(bytes);
        uint8_t *piece = memcpy(malloc(offered), data, offered);
        const size_t read = app_receive(app, link_to_host, piece, offered);
        free(piece);
        assert(read > 0 && read <= offered);
        data += read, bytes -= read;
        if (link_to_host->reply_bytes == 0)
            continue;
        frame_decode(&replies, link_to_host->reply, link_to_host->reply_bytes);
        assert(replies.message_bytes >= sizeof(message_header));
        if (replies.message[0] == MESSAGE_PROGRESS)
            memcpy(&progress, replies.message, sizeof progress);
    }
}

static void send(const void *message, size_t bytes) {
    uint8_t frame[FRAME_BYTES];
    deliver(frame, frame_encode(message, bytes, frame));
}

static uint32_t near(uint32_t value) {
    return below(8) == 0 ? below(1ull << 32) : below(2) ? value : value + below(2048) - 1024;
}

static void print(const char *text, size_t bytes) {
    assert(bytes > 0 && text[bytes - 1]);
}

static void draw(const uint8_t *data, size_t bytes) {
    assert(bytes > 1 && (data[0] == 0x00 || data[0] == 0x40));
}

/* Bursts of full-scale noise between silences, and a host that asks for any position. */
static void make_noise(void) {
    static uint32_t now_ms, calls;
    int32_t frames[2 * 600];
    const bool is_loud = calls++ % 50 > 40;
    for (size_t i = 0; i < sizeof frames / sizeof *frames; i++)
        frames[i] = !is_loud ? 0 : below(2) ? (int32_t)below(1ull << 32) : INT32_MIN;
    app_hear(app, frames, below(601));
    app_attend(app, now_ms += below(2000));

    const message_listen listen = {
        {MESSAGE_LISTEN, PROTOCOL_VERSION, 0}, 1, below(64) == 0, near(live.output_offset)};
    const message_recall recall = {{MESSAGE_RECALL, PROTOCOL_VERSION, 0}, near(live.samples_taken)};
    send(&listen, sizeof listen);
    memcpy(&live, replies.message, sizeof live);
    send(&recall, sizeof recall);
}

static void misbehave(void) {
    make_noise();
    uint8_t data[3 * FRAME_BYTES], frame[FRAME_BYTES];
    const uint32_t zeros = 1 + below(2000);
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = below(zeros) ? (uint8_t)(below(2) ? 0xFF : 1 + below(255)) : 0;

    const message_feed feed = {{(uint8_t)(below(3) ? MESSAGE_FEED : below(256) & 0x87),
                                (uint8_t)(below(16) ? PROTOCOL_VERSION : below(256)), 0},
                               near(progress.job),
                               below(8) ? near(progress.samples_taken) : below(4),
                               near(progress.output_offset + below(2) * PROTOCOL_DATA_BYTES),
                               below(16) == 0};
    const size_t sizes[] = {sizeof(message_start), 1 + below(32), 1 + below(PROTOCOL_MESSAGE_BYTES),
                            PROTOCOL_MESSAGE_BYTES};
    const size_t bytes = sizes[below(4)];
    const uint32_t choice = below(8);
    if (choice == 0) {
        deliver(data, below(sizeof data));
        return;
    }
    memcpy(data, &feed, sizeof feed);
    const size_t length = frame_encode(data, bytes, frame);
    if (choice == 1)
        frame[below(length)] ^= (uint8_t)(1 + below(255));
    deliver(frame, choice == 2 ? below(length) : length);
}

/* Checks the whole records in `output`. True once they reach RECORD_END. */
static bool check_records(const uint8_t *output, size_t bytes, const int16_t *clip, size_t count) {
    size_t heard = 0;
    uint64_t digest = 0;
    record_header header;
    for (size_t at = 0; at + sizeof header <= bytes; at += header.bytes) {
        memcpy(&header, output + at, sizeof header);
        if (at + header.bytes > bytes)
            break;
        if (header.kind == RECORD_END) {
            assert(heard == count && at + header.bytes == bytes);
            return true;
        }
        record_result result;
        memcpy(&result, output + at, sizeof result);
        assert(header.bytes == sizeof result + result.word_count * (sizeof(record_word) + 1));
        const uint8_t *text = output + at + header.bytes - result.text_bytes;
        for (size_t i = 0; i < result.text_bytes; i++, heard++) {
            assert(heard < count && text[i] == stand_in_letter(clip[heard]));
            digest = stand_in_digest(digest, clip[heard]);
        }
        assert(result.digest == digest);
    }
    return false;
}

static void behave(void) {
    static int16_t clip[MOST_SAMPLES];
    static uint8_t output[MOST_SAMPLES * 20];
    const uint32_t count = below(MOST_SAMPLES), job = 1 + below(UINT32_MAX);
    for (uint32_t i = 0; i < count; i++)
        clip[i] = (int16_t)below(0x10000);

    const message_start start = {{MESSAGE_START, PROTOCOL_VERSION, 0}, job, JOB_TRANSCRIBE, 0};
    do
        send(&start, sizeof start);
    while (progress.job != job);

    uint32_t received = 0;
    do {
        const uint32_t first = progress.samples_taken, wanted = below(PROTOCOL_DATA_BYTES / 2 + 1);
        const uint32_t length = wanted < count - first ? wanted : count - first;
        struct {
            message_feed feed;
            int16_t samples[PROTOCOL_DATA_BYTES / 2];
        } request = {{{MESSAGE_FEED, PROTOCOL_VERSION, 0},
                      job,
                      first,
                      received,
                      first + length == count ? FEED_ENDS_CLIP : 0},
                     {0}};
        memcpy(request.samples, clip + first, length * sizeof *clip);
        for (uint32_t copies = 1 + below(2); copies > 0; copies--)
            send(&request, sizeof request.feed + length * sizeof *clip);

        assert(progress.job == job && progress.output_offset == received);
        const uint32_t fresh = replies.message_bytes - sizeof progress;
        memcpy(output + received, replies.message + sizeof progress, fresh);
        received += fresh;
        if (fresh == 0)
            sched_yield();
    } while (!(progress.flags & FEED_ENDS_CLIP) || !check_records(output, received, clip, count));
}

int main(int argc, char **argv) {
    assert(argc == 3);
    random_state = strtoull(argv[1], NULL, 10);
    const int rounds = atoi(argv[2]);

    static _Alignas(16) uint8_t arena[32768];
    static _Alignas(16) uint8_t psram[OIDO_WORDS_BYTES + LIVE_BYTES];
    static const board_settings settings = {.gain_bits = SETTINGS_MOST_GAIN_BITS};
    const app_port port = {.model = arena,
                           .internal = {arena, sizeof arena},
                           .external = {psram, sizeof psram},
                           .settings = &settings,
                           .microphone = MICROPHONE_ON,
                           .print = print,
                           .draw = draw};
    app = app_create(malloc(app_state_bytes()), &port);
    link_to_host = calloc(1, sizeof *link_to_host);
    pthread_t worker;
    pthread_create(&worker, NULL, run_worker, NULL);

    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 100; i++)
            misbehave();
        behave();
    }
    stopping = true;
    pthread_join(worker, NULL);
    printf("%d jobs right\n", rounds);
    return 0;
}
