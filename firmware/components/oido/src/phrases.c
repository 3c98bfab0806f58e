#include "phrases.h"

#include "crc32.h"

#define MOST_SETTING 10000

/* Strictly, so that at most one phrase of a cursor has ended, and it is the first. */
static bool precedes(const uint8_t *a, const uint8_t *b) {
    while (*a != 0 && *a == *b)
        a++, b++;
    return *a < *b;
}

bool oido_check_phrases(const oido_phrases *list, size_t bytes) {
    const size_t unchecked = offsetof(oido_phrases, kind);
    const uint8_t *data = (const uint8_t *)list;
    if (bytes < sizeof *list || list->magic != OIDO_PHRASES_MAGIC || list->bytes > bytes ||
        list->bytes > OIDO_WORDS_BYTES || list->bytes % OIDO_PHRASES_ALIGNMENT != 0 ||
        list->bytes <= sizeof *list + list->count * sizeof(oido_phrase) ||
        oido_crc32(0, data + unchecked, list->bytes - unchecked) != list->checksum ||
        data[list->bytes - 1] != 0 || list->kind >= OIDO_PHRASE_KINDS ||
        list->setting > MOST_SETTING)
        return false;
    for (int32_t index = 0; index < list->count; index++) {
        const oido_phrase *phrase = oido_phrase_at(list, index);
        if (phrase->spelling >= list->bytes || phrase->line >= list->bytes ||
            (index > 0 &&
             !precedes(oido_phrase_spelling(list, index - 1), oido_phrase_spelling(list, index))))
            return false;
        for (int32_t length = 0; data[phrase->spelling + length] != 0; length++)
            if (length == OIDO_MAX_PHRASE_BYTES)
                return false;
    }
    return true;
}

/* The first of the cursor's phrases whose next byte is at least `byte`. */
static uint16_t first_from(const oido_phrases *list, oido_cursor cursor, int32_t byte) {
    int32_t low = cursor.first, high = cursor.end;
    while (low < high) {
        const int32_t middle = (low + high) / 2;
        if (oido_phrase_spelling(list, middle)[cursor.depth] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint16_t)low;
}

oido_cursor oido_follow(const oido_phrases *list, oido_cursor cursor, oido_spelling spelling) {
    if (spelling.bytes == 0) /* the unknown piece is part of no phrase */
        cursor.end = cursor.first;
    for (int32_t i = 0; i < spelling.bytes && !oido_is_lost(cursor); i++, cursor.depth++) {
        const uint8_t byte = (uint8_t)spelling.start[i];
        cursor.first = first_from(list, cursor, byte);
        const bool found = byte != 0 && !oido_is_lost(cursor) &&
                           oido_phrase_spelling(list, cursor.first)[cursor.depth] == byte;
        cursor.end = found ? first_from(list, cursor, byte + 1) : cursor.first;
    }
    return cursor;
}

int32_t oido_take_branch(const oido_phrases *list, oido_cursor *rest, oido_cursor *branch) {
    rest->first += oido_ends_phrase(list, *rest);
    if (oido_is_lost(*rest))
        return 0;
    const int32_t byte = oido_phrase_spelling(list, rest->first)[rest->depth];
    const bool is_last = oido_phrase_spelling(list, rest->end - 1)[rest->depth] == byte;
    const uint16_t end = is_last ? rest->end : first_from(list, *rest, byte + 1);
    *branch = (oido_cursor){rest->first, end, rest->depth + 1};
    rest->first = end;
    return byte;
}

bool oido_ends_phrase(const oido_phrases *list, oido_cursor cursor) {
    return !oido_is_lost(cursor) && oido_phrase_spelling(list, cursor.first)[cursor.depth] == 0;
}
