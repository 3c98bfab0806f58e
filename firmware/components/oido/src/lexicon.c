#include "lexicon.h"

#include "crc32.h"

void oido_lexicon_open(oido_lexicon *lexicon, const oido_weights *weights,
                       const oido_language_tensors *tensors) {
    *lexicon = (oido_lexicon){0};
    if (!tensors)
        return;
    const int16_t *penalties = oido_contents(weights, &tensors->penalties);
    lexicon->word_penalty = penalties[0], lexicon->pair_penalty = penalties[1];
    lexicon->filter = oido_contents(weights, &tensors->lexicon);
    lexicon->lines = tensors->lexicon.bytes / OIDO_LEXICON_LINE_BYTES;
}

static bool has(const oido_lexicon *lexicon, uint32_t key, int32_t probes) {
    const uint8_t *line = lexicon->filter + key % lexicon->lines * OIDO_LEXICON_LINE_BYTES;
    for (key += (uint32_t)probes; probes > 0; probes--) {
        key = (key ^ key >> 15) * OIDO_LEXICON_MIXER;
        if (!(line[key >> 26] >> (key >> 23 & 7) & 1))
            return false;
    }
    return true;
}

static oido_standing look_up(const oido_lexicon *lexicon, uint32_t previous, uint32_t word) {
    if (!has(lexicon, word, OIDO_WORD_PROBES))
        return has(lexicon, word, OIDO_BEGINNING_PROBES) ? OIDO_BEGUN : OIDO_UNLISTED;
    const bool is_paired =
        previous != 0 && has(lexicon, previous * OIDO_LEXICON_MIXER + word, OIDO_PAIR_PROBES);
    return is_paired ? OIDO_PAIRED : OIDO_LISTED;
}

/* What the word has cost so far. */
static int32_t cost(const oido_lexicon *lexicon, const oido_word_progress *progress) {
    if (progress->standing == OIDO_NO_WORD || progress->is_excused)
        return 0;
    return (progress->standing == OIDO_UNLISTED ? lexicon->word_penalty : 0) +
           (progress->standing != OIDO_PAIRED && progress->previous ? lexicon->pair_penalty : 0);
}

int32_t oido_lexicon_end(const oido_lexicon *lexicon, oido_word_progress *progress, bool is_hot) {
    if (progress->standing == OIDO_NO_WORD)
        return 0;
    const int32_t charged = cost(lexicon, progress);
    if (progress->standing == OIDO_BEGUN)
        progress->standing = OIDO_UNLISTED;
    progress->is_excused = is_hot;
    const int32_t reward = charged - cost(lexicon, progress);
    *progress = (oido_word_progress){.previous = is_hot ? 0 : progress->word};
    return reward;
}

int32_t oido_lexicon_add(const oido_lexicon *lexicon, oido_word_progress *progress,
                         oido_spelling letters, bool is_hot) {
    if (lexicon->lines == 0 || letters.bytes == 0)
        return 0;
    const int32_t charged = cost(lexicon, progress);
    progress->word = oido_crc32(progress->word, letters.start, (size_t)letters.bytes);
    if (progress->standing != OIDO_UNLISTED) /* more letters cannot mend that */
        progress->standing = look_up(lexicon, progress->previous, progress->word);
    progress->is_excused = is_hot;
    return charged - cost(lexicon, progress);
}
