/* A sorted list of phrases, walked as a tree of their letters. */
#ifndef OIDO_PHRASES_H
#define OIDO_PHRASES_H

#include "candidates.h"
#include "phrases_format.h"

/* The phrases first..end share their first `depth` bytes. With none left, the cursor is lost.
 * It is whole words: clang passes it on the Xtensa stack, and would leave that misaligned. */
typedef struct {
    uint16_t first, end;
    int32_t depth;
} oido_cursor;

/* After true, no value in the list can lead the engine outside it. */
bool oido_check_phrases(const oido_phrases *list, size_t bytes);

static inline const oido_phrase *oido_phrase_at(const oido_phrases *list, int32_t index) {
    return (const oido_phrase *)(list + 1) + index;
}

static inline const uint8_t *oido_phrase_spelling(const oido_phrases *list, int32_t index) {
    return (const uint8_t *)list + oido_phrase_at(list, index)->spelling;
}

static inline oido_cursor oido_phrases_root(const oido_phrases *list) {
    return (oido_cursor){0, list->count, 0};
}

static inline bool oido_is_lost(oido_cursor cursor) {
    return cursor.first == cursor.end;
}

oido_cursor oido_follow(const oido_phrases *list, oido_cursor cursor, oido_spelling spelling);

/* Moves the phrases that go on with the next byte out of `rest`, and returns that byte; 0 if none
 * goes on. */
int32_t oido_take_branch(const oido_phrases *list, oido_cursor *rest, oido_cursor *branch);

/* Whether the cursor has spelt the whole of its first phrase. */
bool oido_ends_phrase(const oido_phrases *list, oido_cursor cursor);

#endif
