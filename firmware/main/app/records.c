/* Turns the engine's results into the job's output stream. */
#include <string.h>

#include "state.h"

typedef union {
    record_result result;
    record_word word;
} piece_storage;

typedef struct {
    const void *data; /* NULL past the record's end */
    uint32_t bytes;
} record_piece;

/* Piece 0 is the header; then come the words, one a piece; the text; the command; the partial. */
static record_piece result_piece(const oido_result *result, uint32_t index, piece_storage *made) {
    if (index >= 1 && index <= result->word_count) {
        const oido_word *word = &result->words[index - 1];
        made->word = (record_word){word->start_ms,   word->end_ms,     word->text_offset,
                                   word->text_bytes, word->confidence, 0};
        return (record_piece){made, sizeof made->word};
    }
    const uint32_t text_bytes = (uint32_t)strlen(result->text);
    const char *command = result->command && result->command->text ? result->command->text : "";
    const uint32_t command_bytes = (uint32_t)strlen(command);
    const uint32_t partial_bytes = (uint32_t)strlen(result->partial);
    if (index == result->word_count + 3)
        return (record_piece){result->partial, partial_bytes};
    if (index == result->word_count + 2)
        return (record_piece){command, command_bytes};
    if (index == 0) {
        const size_t bytes = sizeof made->result + result->word_count * sizeof made->word;
        made->result = (record_result){
            {RECORD_RESULT, (uint32_t)bytes + text_bytes + command_bytes + partial_bytes},
            result->digest,
            result->word_count,
            text_bytes,
            command_bytes,
            result->command ? result->command->score : NO_COMMANDS};
        return (record_piece){made, sizeof made->result};
    }
    return (record_piece){index == result->word_count + 1 ? result->text : NULL, text_bytes};
}

void journal_heard(journal *records, const oido_heard *heard) {
    piece_storage made;
    result_piece(&heard->result, 0, &made);
    const record_heard record = {{RECORD_HEARD, sizeof record + made.result.header.bytes},
                                 heard->start,
                                 heard->end,
                                 heard->result.last};
    journal_add(records, &record, sizeof record);
    record_piece piece;
    for (uint32_t index = 0; (piece = result_piece(&heard->result, index, &made)).data; index++)
        journal_add(records, piece.data, piece.bytes);
    records->written = records->drafted;
}

static record_piece current_piece(const worker_state *worker, piece_storage *made) {
    if (worker->cursor.what == SENDING_RESULT)
        return result_piece(&worker->result, worker->cursor.piece, made);
    return (record_piece){worker->cursor.piece == 0 ? &worker->end : NULL, sizeof worker->end};
}

bool send_record(worker_state *worker, job_streams *streams) {
    record_cursor *cursor = &worker->cursor;
    uint32_t written = streams->output_written;
    const uint32_t limit = streams->output_read + OUTPUT_RING_BYTES;
    if (written == limit)
        return false;

    while (written != limit) {
        piece_storage made;
        const record_piece piece = current_piece(worker, &made);
        if (!piece.data) {
            *cursor = (record_cursor){SENDING_NOTHING, 0, 0};
            break;
        }
        while (cursor->piece_bytes_sent < piece.bytes && written != limit)
            streams->output[written++ % OUTPUT_RING_BYTES] =
                ((const uint8_t *)piece.data)[cursor->piece_bytes_sent++];
        if (cursor->piece_bytes_sent == piece.bytes)
            *cursor = (record_cursor){cursor->what, cursor->piece + 1, 0};
    }
    streams->output_written = written;
    return true;
}
