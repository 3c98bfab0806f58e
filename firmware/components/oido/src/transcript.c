#include "transcript.h"

#define FRAME_MS (1000 * OIDO_SUBSAMPLING * OIDO_HOP_SAMPLES / OIDO_SAMPLE_RATE)
/* A longer word, as in a language without spaces, is given out unfinished. */
#define LONGEST_HELD_WORD 256
#define PARTIAL_BYTES (LONGEST_HELD_WORD + OIDO_MAX_PENDING * OIDO_MAX_PIECE_BYTES + 1)

/* With CTC, a frame adds at most one piece, and a piece at most one word. A transducer that is
 * caught in a loop can pass this, at 25 words a second, and then loses the excess. */
static int32_t most_words(const oido_shape *shape) {
    return shape->window_frames + OIDO_MAX_PENDING + 1;
}

static int32_t text_capacity(const oido_shape *shape) {
    const int32_t bytes = LONGEST_HELD_WORD + most_words(shape) * (OIDO_MAX_PIECE_BYTES + 1);
    return oido_min(bytes, UINT16_MAX); /* oido_word's offsets */
}

int32_t oido_transcript_bytes(const oido_shape *shape) {
    return text_capacity(shape) + PARTIAL_BYTES + most_words(shape) * (int32_t)sizeof(oido_word) +
           3 * OIDO_BUFFER_SLACK;
}

void oido_transcript_open(oido_transcript *transcript, const oido_shape *shape, oido_stack *stack) {
    transcript->text_capacity = text_capacity(shape);
    transcript->word_capacity = most_words(shape);
    transcript->text = oido_take(stack, transcript->text_capacity);
    transcript->partial = oido_take(stack, PARTIAL_BYTES);
    transcript->words = oido_take(stack, most_words(shape) * (int32_t)sizeof(oido_word));
}

void oido_transcript_clear(oido_transcript *transcript) {
    transcript->text_bytes = transcript->word_count = transcript->words_given = 0;
    transcript->word_is_open = transcript->is_given = false;
}

void oido_transcript_forget_given(oido_transcript *transcript) {
    if (!transcript->is_given)
        return;
    transcript->is_given = false;
    if (transcript->words_given == transcript->word_count) {
        oido_transcript_clear(transcript);
        return;
    }
    /* One word was held back, and the partial text starts with it. */
    oido_word *held = transcript->words;
    *held = transcript->words[transcript->word_count - 1];
    memcpy(transcript->text, transcript->partial, held->text_bytes);
    held->text_offset = 0;
    transcript->text_bytes = held->text_bytes;
    transcript->word_count = 1;
    transcript->words_given = 0;
}

static bool starts_word(oido_spelling spelling) {
    return spelling.bytes > 0 && spelling.start[0] == ' ';
}

void oido_transcript_add(oido_transcript *transcript, const oido_pieces *pieces, oido_token token) {
    oido_spelling letters = oido_spell(pieces, token.piece);
    if (starts_word(letters))
        transcript->word_is_open = false, letters.start++, letters.bytes--;
    if (letters.bytes == 0 ||
        transcript->text_bytes + letters.bytes + 2 > transcript->text_capacity)
        return;
    if (!transcript->word_is_open) {
        if (transcript->word_count == transcript->word_capacity)
            return;
        if (transcript->word_count > 0)
            transcript->text[transcript->text_bytes++] = ' ';
        transcript->words[transcript->word_count++] =
            (oido_word){.start_ms = token.frame * FRAME_MS,
                        .text_offset = (uint16_t)transcript->text_bytes,
                        .confidence = token.confidence};
        transcript->word_is_open = true;
    }
    oido_word *word = &transcript->words[transcript->word_count - 1];
    memcpy(transcript->text + transcript->text_bytes, letters.start, (size_t)letters.bytes);
    transcript->text_bytes += letters.bytes;
    word->text_bytes = (uint16_t)(transcript->text_bytes - word->text_offset);
    word->end_ms = (token.frame + token.frames) * FRAME_MS;
    word->confidence = (uint16_t)oido_min(word->confidence, token.confidence);
}

void oido_transcript_give(oido_transcript *transcript, const oido_pieces *pieces,
                          const oido_token *guesses, int32_t guess_count, oido_result *result) {
    int32_t text_bytes = transcript->text_bytes, partial_bytes = 0;
    transcript->words_given = transcript->word_count;
    transcript->is_given = true;
    if (guess_count > 0 && transcript->word_is_open) {
        const oido_word *open = &transcript->words[transcript->word_count - 1];
        if (open->text_bytes <= LONGEST_HELD_WORD) {
            memcpy(transcript->partial, transcript->text + open->text_offset, open->text_bytes);
            partial_bytes = open->text_bytes;
            text_bytes = oido_max(open->text_offset - 1, 0);
            transcript->words_given--;
        }
    }
    for (int32_t i = 0; i < guess_count; i++) {
        const oido_spelling letters = oido_spell(pieces, guesses[i].piece);
        for (int32_t n = partial_bytes == 0 && starts_word(letters); n < letters.bytes; n++)
            transcript->partial[partial_bytes++] = letters.start[n];
    }
    transcript->text[text_bytes] = transcript->partial[partial_bytes] = '\0';
    result->text = transcript->text;
    result->partial = transcript->partial;
    result->words = transcript->words;
    result->word_count = (uint32_t)transcript->words_given;
}
