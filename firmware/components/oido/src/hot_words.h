/* What a hypothesis earns by spelling a hot word.
 *
 * Each piece of one adds to a credit, which is paid when the word ends and lost if the spelling
 * goes astray. Until then it only keeps the hypothesis alive.
 */
#ifndef OIDO_HOT_WORDS_H
#define OIDO_HOT_WORDS_H

#include "phrases.h"

/* Starts as all zeros. */
typedef struct {
    oido_cursor cursor;
    bool is_whole;   /* the credit is due, unless more letters follow */
    bool has_ending; /* the last word is a hot word and an ending, such as 's */
    int32_t credit;
} oido_hot_progress;

/* Follows one more piece, to which the language model gave `reward`. Returns the credit paid. */
int32_t oido_hot_advance(const oido_phrases *list, oido_hot_progress *progress,
                         oido_spelling spelling, int32_t reward);

/* Whether the last word is a hot word, as far as it has been spelt. */
static inline bool oido_spells_hot_word(const oido_hot_progress *progress) {
    return progress->has_ending || !oido_is_lost(progress->cursor);
}

#endif
