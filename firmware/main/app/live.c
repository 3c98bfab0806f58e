/* The worker's part in live speech: from the listener's results to records, text and actions. */
#include <string.h>

#include "crc32.h"
#include "state.h"

void live_open(live_state *live, uint8_t *memory, oido_engine *engine, uint32_t wait_ms) {
    live->records.bytes = memory;
    live->text.bytes = memory + JOURNAL_BYTES;
    live->listener = oido_listener_open(memory + 2 * JOURNAL_BYTES, engine, wait_ms);
    live->listening = true;
}

static void print(live_state *live, const char *before, const char *text) {
    if (!*text)
        return;
    if (live->mid_line)
        journal_add(&live->text, before, strlen(before));
    journal_add(&live->text, text, strlen(text));
    live->mid_line = true;
}

static void end_line(live_state *live) {
    if (live->mid_line)
        journal_add(&live->text, "\r\n", 2);
    live->mid_line = live->showed_partial = false;
}

void live_pause(live_state *live) {
    live->listening = false;
    end_line(live);
    live->text.written = live->text.drafted;
}

static void ask_for_actions(live_state *live, const board_settings *settings, const char *line) {
    const uint32_t command = oido_crc32(0, line, strlen(line));
    uint32_t asked = live->actions_asked;
    for (uint8_t i = 0; i < settings->action_count; i++)
        if (settings->actions[i].command == command)
            live->actions[asked++ % sizeof live->actions] = i;
    live->actions_asked = asked;
}

/* Whether audio has been lost since the utterance began. It may then lack a word, or be stale. */
static bool is_damaged(const live_state *live, const oido_heard *heard) {
    const uint32_t taken = oido_listener_report(live->listener).taken;
    return live->microphone.lost && live->microphone.lost_at - heard->start <= taken - heard->start;
}

bool live_work(live_state *live, const board_settings *settings) {
    oido_heard heard;
    if (!oido_listener_poll(live->listener, &heard))
        return false;
    const oido_result *result = &heard.result;
    const oido_command no_match = {NULL, 0};
    if (result->command && is_damaged(live, &heard))
        heard.result.command = &no_match;

    print(live, " ", result->text);
    if (result->command && result->command->text) {
        print(live, " => ", result->command->text);
        ask_for_actions(live, settings, result->command->text);
    }
    /* A noise in which the model finds no word leaves no trace. */
    live->showed_partial |= *result->partial != 0;
    if (live->mid_line || live->showed_partial)
        journal_heard(&live->records, &heard);
    if (result->last)
        end_line(live);
    live->text.written = live->text.drafted;
    return true;
}
