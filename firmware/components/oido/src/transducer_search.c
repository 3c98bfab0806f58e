/* Greedy decoding of a transducer: a frame emits pieces until the blank is its best class. */
#include "search.h"

/* Overwrites the scores. Of equal classes the first is best, as in NeMo. */
static oido_token token_of(const oido_runtime *runtime, int16_t *scores, int32_t highest,
                           uint32_t frame) {
    int16_t piece = 0;
    while (scores[piece] != highest)
        piece++;
    const int32_t sum =
        runtime->kernels->exponentiate(scores, oido_padded(runtime->shape.classes), highest);
    const uint16_t confidence = (uint16_t)(1000 * scores[piece] / sum);
    return (oido_token){.frame = frame, .piece = piece, .frames = 1, .confidence = confidence};
}

/* Takes a batch's decisions up to its first piece, which makes the rest stale. Returns that
 * piece's row, or `count` if there is none. */
static int32_t decide(oido_search *search, oido_runtime *runtime, int16_t *scores, int32_t count) {
    const int32_t blank = runtime->shape.classes - 1, padded = oido_padded(blank + 1);
    for (int32_t row = 0; row < count; row++, scores += padded, search->frame++) {
        oido_search_record(search, runtime, scores);
        const int16_t blank_score = scores[blank];
        for (int32_t i = blank; i < padded; i++)
            scores[i] = INT16_MIN; /* leaves only pieces, whatever the image's padding gave */
        const int32_t highest = runtime->kernels->highest(scores, padded);
        scores[blank] = blank_score;
        if (blank_score > highest)
            continue;

        oido_hypothesis *only = search->beam.hypotheses;
        if (only->token_count > 0)
            oido_transcript_add(&search->transcript, &search->pieces, only->tokens[0]);
        /* The latest piece stays pending, which keeps its word open into the next window. */
        only->tokens[0] = token_of(runtime, scores, highest, search->frame);
        only->token_count = 1;
        search->transducer.due = only->tokens[0].piece;
        return row;
    }
    return count;
}

void oido_search_transduce(oido_search *search, oido_runtime *runtime, const int16_t *frames,
                           int32_t count) {
    const oido_shape *shape = &runtime->shape;
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    int16_t *scores =
        oido_take(&runtime->memory.internal, OIDO_JOINT_BATCH * 2 * oido_padded(shape->classes));
    for (int32_t done = 0, symbols = 0; done < count;) {
        const int32_t batch = oido_min(count - done, OIDO_JOINT_BATCH);
        oido_transducer_join(&search->transducer, runtime, frames + done * shape->joint_width,
                             batch, scores);
        const int32_t blanks = decide(search, runtime, scores, batch);
        done += blanks;
        symbols = (blanks > 0 ? 0 : symbols) + (blanks < batch);
        if (symbols == shape->max_symbols)
            done++, search->frame++, symbols = 0;
    }
    oido_release(&runtime->memory, mark);
}
