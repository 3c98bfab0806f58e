/* Pieces that the search is sure of -> the text and words of a result. */
#ifndef OIDO_TRANSCRIPT_H
#define OIDO_TRANSCRIPT_H

#include "candidates.h"
#include "memory.h"

/* The most pieces that the search stays unsure of. */
#define OIDO_MAX_PENDING 24

/* A piece, and where it was heard. */
typedef struct {
    uint32_t frame;
    int16_t piece;
    uint16_t frames : 6;
    uint16_t confidence : 10; /* thousandths */
} oido_token;
#define OIDO_MAX_TOKEN_FRAMES 63

typedef struct {
    char *text, *partial;
    oido_word *words;
    int32_t text_bytes, word_count;
    int32_t text_capacity, word_capacity;
    int32_t words_given; /* in the last result, and to be forgotten before anything is added */
    bool is_given;       /* there has been a result since the last forgetting */
    bool word_is_open;   /* the next letters join the last word */
} oido_transcript;

/* Of external RAM. */
int32_t oido_transcript_bytes(const oido_shape *shape);
void oido_transcript_open(oido_transcript *transcript, const oido_shape *shape, oido_stack *stack);

void oido_transcript_clear(oido_transcript *transcript);
void oido_transcript_forget_given(oido_transcript *transcript);
void oido_transcript_add(oido_transcript *transcript, const oido_pieces *pieces, oido_token token);

/* Gives the finished words. The word that is still open, and the `guesses` after it, make the
 * partial text. With no guesses, every word is finished. */
void oido_transcript_give(oido_transcript *transcript, const oido_pieces *pieces,
                          const oido_token *guesses, int32_t guess_count, oido_result *result);

#endif
