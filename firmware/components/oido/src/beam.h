/* CTC prefix beam search (Hannun et al., 2014) with a language model and hot words. With a beam of
 * one and neither of those, it is greedy decoding.
 *
 * Pieces that every hypothesis agrees on leave for the transcript, so memory is constant.
 */
#ifndef OIDO_BEAM_H
#define OIDO_BEAM_H

#include "hot_words.h"
#include "language.h"
#include "lexicon.h"
#include "transcript.h"

/* Hot words need a beam, even where the image asks for none. */
#define OIDO_HOT_BEAM 8
/* A hot word may use any candidate down to this far below a frame's best. */
#define OIDO_HOT_REACH (14 * OIDO_NAT)

/* All of a hypothesis but its tokens. */
typedef struct {
    oido_alignments alignments; /* with every reward so far */
    int32_t reward;             /* the last piece's part of that */
    uint32_t hash, parent_hash; /* of all its pieces; of all but the last */
    oido_hot_progress hot;
    oido_word_progress word;
    int16_t last; /* piece, or -1 */
    int16_t slot; /* of the language model: its own if `has_stepped`, else its parent's */
    bool has_stepped;
} oido_prefix;

typedef struct {
    oido_prefix prefix;
    int32_t token_count; /* the last token can still change, so it stays until another follows */
    oido_token tokens[OIDO_MAX_PENDING];
} oido_hypothesis;

typedef struct {
    int32_t width;
    oido_language language;
    oido_lexicon lexicon;
    const oido_phrases *hot_words; /* or NULL */
    oido_hypothesis *hypotheses;   /* the best first */
    oido_hypothesis *spare;
    int32_t count;
} oido_beam;

/* How many of a frame's candidates are tried, besides those that go on with a hot word. */
static inline int32_t oido_plain_candidates(const oido_beam *beam) {
    return oido_max(beam->width, OIDO_HOT_BEAM);
}

/* A hypothesis is dropped when it is this far behind the best: 8 nats, or 11 in the widest beam. */
static inline int32_t oido_margin(const oido_beam *beam) {
    return 5 * OIDO_NAT + oido_plain_candidates(beam) * (3 * OIDO_NAT / 8);
}

int32_t oido_beam_bytes(const oido_shape *shape); /* of external RAM */
int32_t
oido_beam_working_bytes(const oido_shape *shape); /* of internal RAM, in oido_beam_advance */
void oido_beam_open(oido_beam *beam, oido_runtime *runtime, const oido_header *header);

void oido_beam_start(oido_beam *beam);
void oido_beam_advance(oido_beam *beam, oido_runtime *runtime, const oido_pieces *pieces,
                       const oido_frame *frame);

/* Moves the tokens that are no longer in doubt to the transcript. Call it after every frame. */
void oido_beam_settle(oido_beam *beam, const oido_pieces *pieces, oido_transcript *transcript);

/* The best hypothesis if the clip ends here, and its last word with it. */
const oido_hypothesis *oido_beam_winner(const oido_beam *beam);

#endif
