#include "beam.h"

/* What is worth a step of the language model lies this far inside the margin. */
#define STEP_INSET (2 * OIDO_NAT)

/* A hypothesis that the next frame may have. */
typedef struct {
    oido_prefix prefix;
    int32_t rank;
    int16_t source; /* the hypothesis whose tokens it starts with */
    enum { UNCHANGED, LAST_TOKEN_GOES_ON, NEW_TOKEN } change;
} option;

/* The best options so far, the best first. */
typedef struct {
    option options[OIDO_MAX_BEAM];
    int32_t count;
} ranking;

/* One frame's work. */
typedef struct {
    oido_beam *beam;
    const oido_pieces *pieces;
    const oido_frame *frame;
    int32_t width, margin;
    ranking firm;
    ranking hopeful; /* those that only a hot word's unpaid credit speaks for */
} contest;

static int32_t most_hypotheses(const oido_shape *shape) {
    return 2 * oido_max(shape->beam, OIDO_HOT_BEAM);
}

/* Each hypothesis has a slot, and may be about to step into another. */
static int32_t most_slots(const oido_shape *shape) {
    return most_hypotheses(shape) + OIDO_LANGUAGE_BATCH;
}

int32_t oido_beam_bytes(const oido_shape *shape) {
    return 2 * most_hypotheses(shape) * (int32_t)sizeof(oido_hypothesis) + OIDO_BUFFER_SLACK +
           oido_language_bytes(shape, most_slots(shape));
}

int32_t oido_beam_working_bytes(const oido_shape *shape) {
    return (int32_t)sizeof(contest) + OIDO_BUFFER_SLACK + oido_language_working_bytes(shape);
}

void oido_beam_open(oido_beam *beam, oido_runtime *runtime, const oido_header *header) {
    const int32_t most = most_hypotheses(&runtime->shape);
    *beam = (oido_beam){.width = runtime->shape.beam};
    beam->hypotheses =
        oido_take(&runtime->memory.external, 2 * most * (int32_t)sizeof(oido_hypothesis));
    beam->spare = beam->hypotheses + most;
    oido_language_open(&beam->language, runtime, header, most_slots(&runtime->shape));
    oido_lexicon_open(&beam->lexicon, &runtime->weights, beam->language.tensors);
}

void oido_beam_start(oido_beam *beam) {
    beam->count = 1;
    beam->hypotheses->token_count = 0;
    beam->hypotheses->prefix = (oido_prefix){
        .alignments = {0, OIDO_IMPOSSIBLE}, .hash = 1, .last = -1, .slot = OIDO_NO_HISTORY};
}

/* Returns whether an option is left over, which is then in `offered`. */
static bool insert(ranking *ranks, int32_t width, option *offered) {
    option *options = ranks->options;
    const bool is_full = ranks->count == width;
    if (is_full && offered->rank <= options[width - 1].rank)
        return true;
    const option entering = *offered;
    if (is_full)
        *offered = options[--ranks->count];
    int32_t place = ranks->count++;
    for (; place > 0 && options[place - 1].rank < entering.rank; place--)
        options[place] = options[place - 1];
    options[place] = entering;
    return is_full;
}

static void offer_as_hopeful(contest *c, option *offered) {
    if (offered->prefix.hot.credit > 0) {
        offered->rank = oido_total(offered->prefix.alignments) + offered->prefix.hot.credit;
        insert(&c->hopeful, c->width, offered);
    }
}

static int32_t firm_rank(const oido_prefix *prefix) {
    return oido_total(prefix->alignments) + (prefix->hot.is_whole ? prefix->hot.credit : 0);
}

static void offer(contest *c, option *offered) {
    offered->rank = firm_rank(&offered->prefix);
    if (insert(&c->firm, c->width, offered))
        offer_as_hopeful(c, offered);
}

static int32_t lead(const contest *c) {
    return c->firm.options[0].rank;
}

/* A greedy search sees the frame's best class alone. */
static int32_t score_of(const contest *c, int32_t piece) {
    const bool is_greedy = c->width == 1;
    const oido_frame *frame = c->frame;
    if (is_greedy && piece != (frame->count > 0 ? frame->candidates[0] : frame->blank))
        return OIDO_IMPOSSIBLE;
    return oido_score(frame, piece);
}

/* The same prefix, after a blank, after its last piece again, or reached anew from its parent. */
static void offer_unchanged(contest *c, int32_t index) {
    const oido_hypothesis *all = c->beam->hypotheses;
    const oido_prefix *prefix = &all[index].prefix;
    option same = {.prefix = *prefix, .source = (int16_t)index, .change = UNCHANGED};
    oido_alignments *after = &same.prefix.alignments;
    after->in_blank = oido_total(prefix->alignments) + score_of(c, c->frame->blank);
    if (prefix->last >= 0) {
        const int32_t score = score_of(c, prefix->last);
        after->in_piece = oido_max(prefix->alignments.in_piece + score, OIDO_IMPOSSIBLE);
        if (after->in_piece > after->in_blank)
            same.change = LAST_TOKEN_GOES_ON;
        for (int32_t other = 0; other < c->beam->count; other++) {
            const oido_prefix *parent = &all[other].prefix;
            if (parent->hash != prefix->parent_hash)
                continue;
            const int32_t anew = oido_open_to(parent->alignments, parent->last, prefix->last) +
                                 score + prefix->reward;
            if (anew > oido_total(*after)) /* the likelier alignment gives the times */
                same.source = (int16_t)other, same.change = NEW_TOKEN;
            after->in_piece = oido_log_add(after->in_piece, anew);
        }
    }
    offer(c, &same);
}

static uint32_t hash_after(uint32_t hash, int32_t piece) {
    hash = (hash + (uint32_t)piece + 1) * 0x9E3779B1u;
    return hash ^ hash >> 15;
}

static bool is_in_beam(const oido_beam *beam, uint32_t hash) {
    for (int32_t index = 0; index < beam->count; index++)
        if (beam->hypotheses[index].prefix.hash == hash)
            return true;
    return false;
}

/* Whether a prefix should try the frame's nth candidate, judged without the language model. */
static bool is_promising(const contest *c, const oido_prefix *prefix, int32_t nth, int32_t margin) {
    const oido_beam *beam = c->beam;
    const int32_t piece = c->frame->candidates[nth];
    const int32_t score = oido_open_to(prefix->alignments, prefix->last, piece) +
                          oido_score(c->frame, piece) - lead(c);
    oido_hot_progress hot = prefix->hot;
    bool promising =
        nth < oido_plain_candidates(beam) && score + (hot.is_whole ? hot.credit : 0) >= -margin;
    if (!promising && beam->hot_words && score + hot.credit >= -OIDO_HOT_REACH) {
        const int32_t paid =
            oido_hot_advance(beam->hot_words, &hot, oido_spell(c->pieces, piece), 0);
        promising = hot.credit > 0 && score + paid + hot.credit >= -margin;
    }
    return promising && !is_in_beam(beam, hash_after(prefix->hash, piece));
}

static bool ends_hot_word(const oido_prefix *prefix) {
    return prefix->hot.is_whole || prefix->hot.has_ending;
}

/* Moves a copy of its parent on by the piece's letters, and returns the reward for the piece. */
static int32_t spell_on(const contest *c, oido_prefix *prefix, int32_t piece) {
    const oido_beam *beam = c->beam;
    oido_spelling spelling = oido_spell(c->pieces, piece);
    const bool was_whole = ends_hot_word(prefix);
    int32_t reward = beam->language.tensors ? oido_reward(&beam->language, prefix->slot, piece) : 0;
    if (beam->hot_words)
        reward += oido_hot_advance(beam->hot_words, &prefix->hot, spelling, reward);
    const bool is_hot = oido_spells_hot_word(&prefix->hot);
    if (spelling.bytes > 0 && spelling.start[0] == ' ') {
        const bool is_within_phrase = is_hot && prefix->hot.cursor.depth > spelling.bytes;
        reward += oido_lexicon_end(&beam->lexicon, &prefix->word, was_whole || is_within_phrase);
        spelling.start++, spelling.bytes--;
    }
    return reward + oido_lexicon_add(&beam->lexicon, &prefix->word, spelling, is_hot);
}

static void offer_extensions(contest *c, int32_t index) {
    const oido_prefix *parent = &c->beam->hypotheses[index].prefix;
    for (int32_t nth = 0; nth < c->frame->count; nth++) {
        if (!is_promising(c, parent, nth, c->margin))
            continue;
        const int16_t piece = c->frame->candidates[nth];
        option longer = {.prefix = *parent, .source = (int16_t)index, .change = NEW_TOKEN};
        oido_prefix *prefix = &longer.prefix;
        prefix->reward = spell_on(c, prefix, piece);
        const int32_t score = oido_open_to(parent->alignments, parent->last, piece) +
                              oido_score(c->frame, piece) + prefix->reward;
        prefix->alignments = (oido_alignments){OIDO_IMPOSSIBLE, score};
        prefix->hash = hash_after(parent->hash, piece), prefix->parent_hash = parent->hash;
        prefix->last = piece, prefix->has_stepped = false;
        offer(c, &longer);
    }
}

static bool can_extend(const oido_beam *beam, int32_t index) {
    return !beam->language.tensors || beam->hypotheses[index].prefix.has_stepped;
}

/* A step is dear, so it waits for a hypothesis that has something likely to add. */
static bool is_step_due(const contest *c) {
    const oido_beam *beam = c->beam;
    for (int32_t index = 0; index < beam->count; index++)
        for (int32_t nth = 0; !can_extend(beam, index) && nth < c->frame->count; nth++)
            if (is_promising(c, &beam->hypotheses[index].prefix, nth, c->margin - STEP_INSET))
                return true;
    return false;
}

static void mark_stepped(ranking *ranks, const oido_prefix *stepped) {
    for (option *o = ranks->options; o < ranks->options + ranks->count; o++)
        if (o->prefix.hash == stepped->hash)
            o->prefix.slot = stepped->slot, o->prefix.has_stepped = true;
}

/* Steps the best hypotheses that have not yet, whether they need it now or not, and extends them.
 */
static void step_and_extend(contest *c, oido_runtime *runtime) {
    oido_beam *beam = c->beam;
    oido_language_step steps[OIDO_LANGUAGE_BATCH];
    int32_t waiting[OIDO_LANGUAGE_BATCH], count = 0;
    bool is_taken[2 * OIDO_MAX_BEAM + OIDO_LANGUAGE_BATCH] = {false};
    for (int32_t index = 0; index < beam->count; index++) {
        if (beam->hypotheses[index].prefix.slot != OIDO_NO_HISTORY)
            is_taken[beam->hypotheses[index].prefix.slot] = true;
        if (!can_extend(beam, index) && count < OIDO_LANGUAGE_BATCH)
            waiting[count++] = index;
    }
    for (int16_t row = 0, vacant = 0; row < count; row++, vacant++) {
        oido_prefix *prefix = &beam->hypotheses[waiting[row]].prefix;
        while (is_taken[vacant])
            vacant++;
        steps[row] = (oido_language_step){prefix->slot, prefix->last, vacant};
        prefix->slot = vacant, prefix->has_stepped = true;
        mark_stepped(&c->firm, prefix);
        mark_stepped(&c->hopeful, prefix);
    }
    oido_language_advance(&beam->language, runtime, steps, count);
    for (int32_t row = 0; row < count; row++)
        offer_extensions(c, waiting[row]);
}

static uint16_t confidence_of(const oido_frame *frame, int32_t piece) {
    return frame->count > 0 ? (uint16_t)(1000 * frame->chances[piece] / frame->chances_sum) : 0;
}

static void adopt(const contest *c, const option *chosen, oido_hypothesis *made) {
    const oido_hypothesis *source = &c->beam->hypotheses[chosen->source];
    const oido_frame *frame = c->frame;
    const oido_alignments alignments = chosen->prefix.alignments;
    made->prefix = chosen->prefix;
    made->prefix.alignments =
        (oido_alignments){oido_max(alignments.in_blank - lead(c), OIDO_IMPOSSIBLE),
                          oido_max(alignments.in_piece - lead(c), OIDO_IMPOSSIBLE)};
    made->token_count = source->token_count;
    memcpy(made->tokens, source->tokens, (size_t)source->token_count * sizeof(oido_token));
    if (chosen->change == NEW_TOKEN)
        made->tokens[made->token_count++] = (oido_token){frame->number, made->prefix.last, 0, 0};
    if (chosen->change != UNCHANGED) {
        oido_token *token = &made->tokens[made->token_count - 1];
        token->frames =
            oido_min((int32_t)(frame->number + 1 - token->frame), OIDO_MAX_TOKEN_FRAMES);
        token->confidence = oido_max(token->confidence, confidence_of(frame, token->piece));
    }
}

static void adopt_winners(contest *c) {
    oido_beam *beam = c->beam;
    oido_hypothesis *next = beam->spare;
    int32_t count = 0;
    for (option *o = c->firm.options; o < c->firm.options + c->firm.count; o++) {
        if (o->rank >= lead(c) - c->margin)
            adopt(c, o, &next[count++]);
        else
            offer_as_hopeful(c, o);
    }
    for (const option *o = c->hopeful.options; o < c->hopeful.options + c->hopeful.count; o++)
        if (o->rank >= lead(c) - c->margin)
            adopt(c, o, &next[count++]);
    beam->spare = beam->hypotheses;
    beam->hypotheses = next;
    beam->count = count;
}

void oido_beam_advance(oido_beam *beam, oido_runtime *runtime, const oido_pieces *pieces,
                       const oido_frame *frame) {
    const oido_mark mark = oido_mark_memory(&runtime->memory);
    contest *c = oido_take(&runtime->memory.internal, sizeof *c);
    c->beam = beam, c->pieces = pieces, c->frame = frame;
    c->width = oido_max(beam->width, beam->hot_words ? OIDO_HOT_BEAM : 1);
    c->margin = oido_margin(beam);
    c->firm.count = c->hopeful.count = 0;

    for (int32_t index = 0; index < beam->count; index++)
        offer_unchanged(c, index);
    for (int32_t index = 0; index < beam->count; index++)
        if (can_extend(beam, index))
            offer_extensions(c, index);
    if (is_step_due(c))
        step_and_extend(c, runtime);
    adopt_winners(c);
    oido_release(&runtime->memory, mark);
}

static bool can_give_up(const oido_hypothesis *hypothesis, int32_t piece) {
    return hypothesis->token_count > 1 && hypothesis->tokens[0].piece == piece;
}

void oido_beam_settle(oido_beam *beam, const oido_pieces *pieces, oido_transcript *transcript) {
    oido_hypothesis *all = beam->hypotheses;
    for (;;) {
        const bool best_can = all->token_count > 1;
        const int32_t piece = best_can ? all->tokens[0].piece : -1;
        bool all_agree = true, any_is_full = false;
        for (int32_t index = 0; index < beam->count; index++) {
            all_agree = all_agree && can_give_up(&all[index], piece);
            any_is_full = any_is_full || all[index].token_count == OIDO_MAX_PENDING;
        }
        if (!all_agree && !any_is_full)
            return;

        /* When there is no room to wait any longer, the best hypothesis decides. */
        if (best_can)
            oido_transcript_add(transcript, pieces, all->tokens[0]);
        int32_t kept = 0;
        for (const oido_hypothesis *one = all; one < all + beam->count; one++) {
            if (best_can ? !can_give_up(one, piece) : one->token_count == OIDO_MAX_PENDING)
                continue;
            oido_hypothesis *to = &all[kept++];
            to->prefix = one->prefix;
            to->token_count = one->token_count - best_can;
            memmove(to->tokens, one->tokens + best_can,
                    (size_t)to->token_count * sizeof(oido_token));
        }
        beam->count = kept;
    }
}

const oido_hypothesis *oido_beam_winner(const oido_beam *beam) {
    const oido_hypothesis *winner = beam->hypotheses;
    int32_t highest = INT32_MIN;
    for (const oido_hypothesis *one = winner; one < beam->hypotheses + beam->count; one++) {
        oido_word_progress word = one->prefix.word;
        const int32_t rank = firm_rank(&one->prefix) +
                             oido_lexicon_end(&beam->lexicon, &word, ends_hot_word(&one->prefix));
        if (rank > highest)
            winner = one, highest = rank;
    }
    return winner;
}
