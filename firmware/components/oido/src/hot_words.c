#include "hot_words.h"

/* At a strength of 1. The language model has never seen most names, so its objection is waived. */
#define CREDIT_A_LETTER (OIDO_NAT / 2)

int32_t oido_hot_advance(const oido_phrases *list, oido_hot_progress *progress,
                         oido_spelling spelling, int32_t reward) {
    const char first = spelling.bytes > 0 ? spelling.start[0] : '\0';
    const bool ends = progress->is_whole && (first == ' ' || first == '\'');
    const int32_t paid = ends ? progress->credit : 0;
    progress->has_ending = first != ' ' && (progress->has_ending || ends);
    progress->credit -= paid;
    progress->cursor = oido_follow(list, progress->cursor, spelling);
    if (oido_is_lost(progress->cursor)) {
        progress->credit = 0;
        if (first == ' ')
            progress->cursor = oido_follow(list, oido_phrases_root(list), spelling);
    }
    progress->is_whole = oido_ends_phrase(list, progress->cursor);
    if (!oido_is_lost(progress->cursor)) {
        int32_t letters = 0;
        for (int32_t i = 0; i < spelling.bytes; i++) /* not spaces, nor UTF-8's later bytes */
            letters += spelling.start[i] != ' ' && (spelling.start[i] & 0xC0) != 0x80;
        const int32_t credit = letters * CREDIT_A_LETTER - oido_min(reward, 0);
        progress->credit += credit * (int32_t)list->setting / 1000;
    }
    return paid;
}
