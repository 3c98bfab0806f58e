/* What a hypothesis loses by spelling a word, or a pair of words, that the language model's text
 * did not have.
 *
 * The word being spelt is judged at every piece, and a later piece refunds what it proves wrong.
 * So a misspelling leaves the beam early, and only whole words count in the end.
 */
#ifndef OIDO_LEXICON_H
#define OIDO_LEXICON_H

#include "candidates.h"
#include "weights.h"

/* image_format.h describes the filter. */
typedef struct {
    const uint8_t *filter;
    uint32_t lines; /* 0 if the image has no lexicon */
    int16_t word_penalty, pair_penalty;
} oido_lexicon;

typedef enum { OIDO_NO_WORD, OIDO_BEGUN, OIDO_LISTED, OIDO_PAIRED, OIDO_UNLISTED } oido_standing;

/* Starts as all zeros. */
typedef struct {
    uint32_t word;     /* the CRC-32 of its letters so far */
    uint32_t previous; /* that of the word before, or 0 if no pair is to be judged */
    uint8_t standing;  /* an oido_standing */
    bool is_excused;
} oido_word_progress;

/* With NULL for `tensors`, the lexicon is empty. */
void oido_lexicon_open(oido_lexicon *lexicon, const oido_weights *weights,
                       const oido_language_tensors *tensors);

/* Ends the word, and returns the reward for that. A word that `is_hot` has cost nothing. */
int32_t oido_lexicon_end(const oido_lexicon *lexicon, oido_word_progress *progress, bool is_hot);

/* Adds letters to the word, and returns the reward for them. While it `is_hot` they are free. */
int32_t oido_lexicon_add(const oido_lexicon *lexicon, oido_word_progress *progress,
                         oido_spelling letters, bool is_hot);

#endif
