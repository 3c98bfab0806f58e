/* From scores to results: the digest, the text with its word times, and the command.
 *
 * Its state runs on from window to window, so how a clip's frames are divided changes no word.
 */
#ifndef OIDO_SEARCH_H
#define OIDO_SEARCH_H

#include "beam.h"
#include "commands.h"
#include "transducer.h"

typedef struct {
    oido_pieces pieces;
    oido_beam beam;
    oido_transducer transducer;
    oido_transcript transcript;
    oido_commands commands;
    oido_command command;
    uint32_t frame; /* from the start of the clip */
    uint32_t digest[2];
} oido_search;

int32_t oido_search_bytes(const oido_shape *shape); /* of external RAM */
int32_t
oido_search_working_bytes(const oido_shape *shape); /* of internal RAM, in oido_search_frame */
void oido_search_open(oido_search *search, oido_runtime *runtime, const oido_header *header);

/* As oido_use_words. Start a clip after it. */
oido_status oido_search_use_words(oido_search *search, const void *lists, size_t bytes);

void oido_search_start_clip(oido_search *search);

/* Opens a result, which takes at most `window_frames` frames, the first of them numbered `frame`.
 */
void oido_search_start_window(oido_search *search, uint32_t frame);

/* Takes the next frame's scores, padded with the lowest value. */
void oido_search_frame(oido_search *search, oido_runtime *runtime, const int16_t *scores);

/* In its place for a transducer: takes the head's (count, joint) outputs. */
void oido_search_transduce(oido_search *search, oido_runtime *runtime, const int16_t *frames,
                           int32_t count);

/* Adds padded scores to the digest, and shows them to the caller. */
void oido_search_record(oido_search *search, const oido_runtime *runtime, const int16_t *scores);

/* Gives the words that can no longer change, and the rest as partial text. The last result of a
 * clip gives all, and the command. */
void oido_search_result(oido_search *search, bool last, oido_result *result);

#endif
