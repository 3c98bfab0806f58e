#include "search.h"

int32_t oido_search_bytes(const oido_shape *shape) {
    return oido_transcript_bytes(shape) + oido_beam_bytes(shape) + oido_commands_bytes(shape) +
           oido_transducer_bytes(shape);
}

int32_t oido_search_working_bytes(const oido_shape *shape) {
    const int32_t scores = 2 * oido_padded(shape->classes);
    if (shape->joint_width > 0)
        return OIDO_JOINT_BATCH * scores + OIDO_BUFFER_SLACK + oido_transducer_working_bytes(shape);
    return scores + OIDO_BUFFER_SLACK + oido_beam_working_bytes(shape);
}

void oido_search_open(oido_search *search, oido_runtime *runtime, const oido_header *header) {
    const oido_tensor *pieces = &oido_image_back(header)->pieces;
    search->pieces.ends = oido_contents(&runtime->weights, pieces);
    search->pieces.text = (const char *)(search->pieces.ends + pieces->rows);
    oido_transcript_open(&search->transcript, &runtime->shape, &runtime->memory.external);
    oido_commands_open(&search->commands, &runtime->shape, search->pieces,
                       &runtime->memory.external);
    oido_beam_open(&search->beam, runtime, header);
    oido_transducer_open(&search->transducer, runtime, header);
}

oido_status oido_search_use_words(oido_search *search, const void *lists, size_t bytes) {
    const oido_phrases *found[OIDO_PHRASE_KINDS] = {search->beam.hot_words, search->commands.list};
    if (!lists)
        found[OIDO_HOT_WORDS] = found[OIDO_COMMANDS] = NULL;
    else if ((uintptr_t)lists % OIDO_PHRASES_ALIGNMENT != 0)
        return OIDO_WORDS_INVALID;
    for (const uint8_t *next = lists; next && bytes > 0 && *next != 0xFF;) {
        const oido_phrases *list = (const oido_phrases *)next;
        if (!oido_check_phrases(list, bytes))
            return OIDO_WORDS_INVALID;
        if (search->transducer.tensors)
            return OIDO_WORDS_NEED_CTC;
        found[list->kind] = list;
        next += list->bytes, bytes -= list->bytes;
    }
    const oido_phrases *hot_words = found[OIDO_HOT_WORDS];
    const bool favours_any = hot_words && hot_words->count > 0 && hot_words->setting > 0;
    search->beam.hot_words = favours_any ? hot_words : NULL;
    search->commands.list = found[OIDO_COMMANDS];
    if (search->commands.list)
        oido_piece_index_sort(&search->commands.index);
    return OIDO_OK;
}

void oido_search_start_clip(oido_search *search) {
    search->digest[0] = 0x811C9DC5, search->digest[1] = 0;
    oido_transcript_clear(&search->transcript);
    oido_beam_start(&search->beam);
    oido_transducer_start(&search->transducer);
    oido_commands_start(&search->commands);
}

void oido_search_start_window(oido_search *search, uint32_t frame) {
    oido_transcript_forget_given(&search->transcript);
    search->frame = frame;
}

typedef union {
    int16_t scores[2];
    uint32_t both;
} score_pair;

/* Each step is a bijection of the state, so a change to any one score changes the digest. */
static void add_to_digest(uint32_t digest[2], const int16_t *scores, int32_t padded) {
    uint32_t low = digest[0], high = digest[1];
    const score_pair *pair = (const score_pair *)scores, *end = pair + padded / 2;
    for (; pair < end; pair += OIDO_LANES / 2) {
#pragma GCC unroll 8
        for (int32_t i = 0; i < OIDO_LANES / 2; i++) {
            low = (low ^ pair[i].both) * 0x9E3779B1u;
            low ^= low >> 16;
            high += low;
        }
    }
    digest[0] = low, digest[1] = high;
}

void oido_search_record(oido_search *search, const oido_runtime *runtime, const int16_t *scores) {
    const int32_t classes = runtime->shape.classes;
    if (runtime->config.on_scores)
        runtime->config.on_scores(runtime->config.user, scores, (size_t)classes);
    add_to_digest(search->digest, scores, oido_padded(classes));
}

#define RUN 64

/* The likeliest pieces, down to `reach` below the best class. Of equals, the later comes first. */
static void find_candidates(const oido_kernels *kernels, oido_frame *frame, int32_t most,
                            int32_t reach) {
    const int16_t *scores = frame->scores;
    int16_t *found = frame->candidates;
    int32_t count = 0, least = frame->highest - reach;
    for (int32_t piece = 0; piece < frame->blank; piece++) {
        /* Most runs hold nothing, which the vector kernel sees in a tenth of the time. */
        while (piece % RUN == 0 && piece + RUN <= frame->blank &&
               kernels->highest(scores + piece, RUN) < least)
            piece += RUN;
        if (piece == frame->blank || scores[piece] < least)
            continue;
        int32_t place = count < most ? count++ : most - 1;
        for (; place > 0 && scores[found[place - 1]] <= scores[piece]; place--)
            found[place] = found[place - 1];
        found[place] = (int16_t)piece;
        if (count == most)
            least = scores[found[most - 1]];
    }
    frame->count = count;
}

void oido_search_frame(oido_search *search, oido_runtime *runtime, const int16_t *scores) {
    const int32_t classes = runtime->shape.classes, padded = oido_padded(classes);
    oido_search_record(search, runtime, scores);

    const oido_mark mark = oido_mark_memory(&runtime->memory);
    oido_frame frame = {.number = search->frame++,
                        .scores = scores,
                        .highest = runtime->kernels->highest(scores, padded),
                        .blank = classes - 1};
    if (search->commands.count > 0)
        find_candidates(runtime->kernels, &frame, OIDO_MAX_CANDIDATES, OIDO_COMMAND_REACH);
    oido_commands_advance(&search->commands, &frame);

    /* Commands look further down, and must not change the text. */
    if (search->beam.hot_words)
        find_candidates(runtime->kernels, &frame, OIDO_MAX_CANDIDATES, OIDO_HOT_REACH);
    else if (search->beam.width > 1)
        find_candidates(runtime->kernels, &frame, oido_plain_candidates(&search->beam),
                        oido_margin(&search->beam));
    else
        find_candidates(runtime->kernels, &frame, 1, 0);
    if (frame.count > 0) {
        int16_t *chances = oido_take(&runtime->memory.internal, 2 * padded);
        frame.chances = memcpy(chances, scores, 2 * (size_t)padded);
        frame.chances_sum = runtime->kernels->exponentiate(chances, padded, frame.highest);
    }
    oido_beam_advance(&search->beam, runtime, &search->pieces, &frame);
    oido_beam_settle(&search->beam, &search->pieces, &search->transcript);
    oido_release(&runtime->memory, mark);
}

void oido_search_result(oido_search *search, bool last, oido_result *result) {
    const oido_hypothesis *best = last ? oido_beam_winner(&search->beam) : search->beam.hypotheses;
    for (int32_t i = 0; last && i < best->token_count; i++)
        oido_transcript_add(&search->transcript, &search->pieces, best->tokens[i]);
    oido_transcript_give(&search->transcript, &search->pieces, best->tokens,
                         last ? 0 : best->token_count, result);
    result->digest = (uint64_t)search->digest[1] << 32 | search->digest[0];
    result->last = last;
    result->command = NULL;
    if (last && search->commands.list) {
        search->command = oido_commands_verdict(&search->commands);
        result->command = &search->command;
    }
}
