#include "search.h"

#define FRAME_MS (1000 * OIDO_SUBSAMPLING * OIDO_HOP_SAMPLES / OIDO_SAMPLE_RATE)

/* A frame adds at most one piece, and a piece at most one word. */
static int32_t text_capacity(const oido_shape *shape) {
    return shape->window_frames * OIDO_MAX_PIECE_BYTES + 1;
}

static int32_t words_bytes(const oido_shape *shape) {
    return shape->window_frames * (int32_t)sizeof(oido_word);
}

int32_t oido_search_bytes(const oido_shape *shape) {
    return text_capacity(shape) + words_bytes(shape) + 2 * OIDO_BUFFER_SLACK;
}

void oido_search_open(oido_search *search, oido_runtime *runtime, const oido_back *back) {
    search->piece_ends = oido_contents(&runtime->weights, &back->pieces);
    search->piece_text = (const char *)(search->piece_ends + back->pieces.rows);
    search->text = oido_take(&runtime->memory.external, text_capacity(&runtime->shape));
    search->words = oido_take(&runtime->memory.external, words_bytes(&runtime->shape));
}

void oido_search_start_clip(oido_search *search) {
    search->digest[0] = 0x811C9DC5, search->digest[1] = 0;
}

void oido_search_start_window(oido_search *search, uint32_t frame) {
    search->text_bytes = search->word_count = 0;
    search->word_is_open = false;
    search->previous = -1;
    search->frame = frame;
}

/* Each step is a bijection of the state, so a change to any one score changes the digest. */
static void add_to_digest(uint32_t digest[2], const int16_t *scores, int32_t padded) {
    uint32_t low = digest[0], high = digest[1];
    for (const uint16_t *pair = (const uint16_t *)scores, *end = pair + padded; pair < end;
         pair += 2) {
        low = (low ^ (pair[0] | (uint32_t)pair[1] << 16)) * 0x9E3779B1u;
        low ^= low >> 16;
        high += low;
    }
    digest[0] = low, digest[1] = high;
}

static void add_piece(oido_search *search, int32_t piece, uint16_t confidence) {
    uint32_t start = piece == 0 ? 0 : search->piece_ends[piece - 1],
             end = search->piece_ends[piece];
    if (start < end && search->piece_text[start] == ' ')
        search->word_is_open = false, start++;
    if (start == end)
        return;
    if (!search->word_is_open) {
        if (search->word_count > 0)
            search->text[search->text_bytes++] = ' ';
        search->words[search->word_count++] =
            (oido_word){.start_ms = search->frame * FRAME_MS,
                        .text_offset = (uint16_t)search->text_bytes,
                        .confidence = confidence};
        search->word_is_open = true;
    }
    oido_word *word = &search->words[search->word_count - 1];
    memcpy(search->text + search->text_bytes, search->piece_text + start, end - start);
    search->text_bytes += end - start;
    word->text_bytes = (uint16_t)(search->text_bytes - word->text_offset);
    word->confidence = (uint16_t)oido_min(word->confidence, confidence);
}

void oido_search_frame(oido_search *search, const oido_runtime *runtime, int16_t *scores) {
    const int32_t classes = runtime->shape.classes, padded = oido_padded(classes),
                  blank = classes - 1;
    if (runtime->config.on_scores)
        runtime->config.on_scores(runtime->config.user, scores, (size_t)classes);
    add_to_digest(search->digest, scores, padded);

    const int32_t highest = runtime->kernels->highest(scores, padded);
    int32_t best = blank;
    while (best > 0 && scores[best] != highest)
        best--;
    if (best != blank && best != search->previous) {
        int32_t sum = runtime->kernels->exponentiate(scores, padded, highest);
        add_piece(search, best, (uint16_t)(1000 * scores[best] / sum));
    }
    search->frame++;
    search->previous = best;
    if (best != blank && search->word_is_open)
        search->words[search->word_count - 1].end_ms = search->frame * FRAME_MS;
}

void oido_search_result(oido_search *search, oido_result *result) {
    search->text[search->text_bytes] = '\0';
    result->text = search->text;
    result->words = search->words;
    result->word_count = search->word_count;
    result->digest = (uint64_t)search->digest[1] << 32 | search->digest[0];
}
