/* One frame's scores, cut down to the pieces that are worth a look. */
#ifndef OIDO_CANDIDATES_H
#define OIDO_CANDIDATES_H

#include "image.h"
#include "logarithm.h"

#define OIDO_MAX_CANDIDATES 32

typedef struct {
    const uint32_t *ends;
    const char *text;
} oido_pieces;

/* Bytes of UTF-8, with no terminator. */
typedef struct {
    const char *start;
    int32_t bytes;
} oido_spelling;

static inline oido_spelling oido_spell(const oido_pieces *pieces, int32_t piece) {
    const uint32_t start = piece == 0 ? 0 : pieces->ends[piece - 1];
    return (oido_spelling){pieces->text + start, (int32_t)(pieces->ends[piece] - start)};
}

typedef struct {
    uint32_t number; /* from the start of the clip */
    const int16_t *scores;
    int32_t highest, blank;
    const int16_t *chances; /* exp(scores), out of `chances_sum`; only if there are candidates */
    int32_t chances_sum;
    int32_t count;
    int16_t candidates[OIDO_MAX_CANDIDATES]; /* pieces, the likeliest first */
} oido_frame;

/* Against the frame's best class, so never above 0. */
static inline int32_t oido_score(const oido_frame *frame, int32_t piece) {
    return frame->scores[piece] - frame->highest;
}

/* A CTC prefix's score, split by how its alignments end. */
typedef struct {
    int32_t in_blank, in_piece;
} oido_alignments;

static inline int32_t oido_total(oido_alignments alignments) {
    return oido_log_add(alignments.in_blank, alignments.in_piece);
}

/* The alignments that can go on with `piece`: a piece repeats only after a blank. */
static inline int32_t oido_open_to(oido_alignments alignments, int32_t last, int32_t piece) {
    return piece == last ? alignments.in_blank : oido_total(alignments);
}

#endif
