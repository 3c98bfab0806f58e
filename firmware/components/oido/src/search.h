/* From scores to words: greedy CTC, word times and confidences, and the digest. */
#ifndef OIDO_SEARCH_H
#define OIDO_SEARCH_H

#include "layers.h"

typedef struct {
    const uint32_t *piece_ends;
    const char *piece_text;
    char *text;
    oido_word *words;
    uint32_t text_bytes, word_count;
    bool word_is_open; /* the next letters join the last word */
    int32_t previous;  /* the last frame's class */
    uint32_t frame;    /* from the start of the clip */
    uint32_t digest[2];
} oido_search;

/* Of external RAM. */
int32_t oido_search_bytes(const oido_shape *shape);
void oido_search_open(oido_search *search, oido_runtime *runtime, const oido_back *back);

void oido_search_start_clip(oido_search *search);

/* Starts the text of a window whose first frame is `frame`. */
void oido_search_start_window(oido_search *search, uint32_t frame);

/* Takes the next frame's scores, padded with the lowest value, and may overwrite them. */
void oido_search_frame(oido_search *search, const oido_runtime *runtime, int16_t *scores);

void oido_search_result(oido_search *search, oido_result *result);

#endif
