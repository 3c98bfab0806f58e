#include "commands.h"

#define MOST_PATHS 128
#define BEAM (18 * OIDO_NAT)
/* Paths are ranked with this for each byte that they have spelt: the others have yet to pay. */
#define CREDIT (5 * OIDO_NAT / 4)
#define USUAL_PIECE_BYTES 4
#define LONGEST_PIECE_BYTES 20 /* bounds the recursion; the letters of a longer one still serve */

/* The model's scores level off, so that a class which it has ruled out is hardly further behind
 * than one which it doubts. Past the knee, a nat counts three times. */
#define KNEE (8 * OIDO_NAT)
#define GREATEST_DOUBT (24 * OIDO_NAT)
#define LEAST_EVIDENCE (6 * OIDO_NAT)
#define POOR_FIT (8 * OIDO_NAT)
#define LEAST_MARGIN (2 * OIDO_NAT) /* over the next command */
/* The lead, of either sign, that takes a score half of the way from 500 to its limit. */
#define HALFWAY_LEAD (4 * OIDO_NAT)

/* The blank is never far behind, so it counts a half more: or a command could pass over a word. */
static int32_t score_of(const oido_frame *frame, int32_t piece) {
    const int32_t score = oido_score(frame, piece) * (piece == frame->blank ? 3 : 2) / 2;
    return score + 2 * oido_min(score + KNEE, 0);
}

/* How far behind free text a command may fall. By Bayes' rule, its score plus its rarity is how
 * much likelier the sound is from the command than from just any speech. Doubt flatters every
 * score. The least allowance lets even "no" be a command. */
static int32_t allowance_for_rarity(int32_t rarity, int32_t doubt) {
    return oido_max(rarity - LEAST_EVIDENCE - doubt / 3, 2 * OIDO_NAT);
}

/* But where the model is in no doubt, words that differ from the command were really said. */
static int32_t allowance_for_doubt(int32_t doubt) {
    return 10 * OIDO_NAT + 2 * doubt;
}

int32_t oido_commands_bytes(const oido_shape *shape) {
    return 2 * MOST_PATHS * (int32_t)sizeof(oido_command_path) + OIDO_BUFFER_SLACK +
           oido_piece_index_bytes(shape);
}

void oido_commands_open(oido_commands *commands, const oido_shape *shape, oido_pieces pieces,
                        oido_stack *stack) {
    commands->list = NULL;
    commands->paths = oido_take(stack, 2 * MOST_PATHS * sizeof(oido_command_path));
    commands->spare = commands->paths + MOST_PATHS;
    oido_piece_index_open(&commands->index, shape, pieces, stack);
}

void oido_commands_start(oido_commands *commands) {
    commands->count = commands->list != NULL;
    commands->doubt = 0;
    if (commands->list)
        commands->paths[0] =
            (oido_command_path){{0, OIDO_IMPOSSIBLE}, oido_phrases_root(commands->list), -1};
}

/* The next frame's paths. */
typedef struct {
    const oido_commands *commands;
    const oido_frame *frame;
    int32_t count;
    int32_t worst; /* its place, once they are MOST_PATHS */
    int32_t floor; /* the rank that a new path must beat */
    int16_t ranks[MOST_PATHS];
} field;

static bool is_alive(const field *next, int32_t score, int32_t bytes) {
    return score >= -allowance_for_doubt(GREATEST_DOUBT) && score + CREDIT * bytes > next->floor;
}

/* Paths with the same letters have the same future, so they add up. */
static void enter(field *next, oido_command_path *path) {
    if (!is_alive(next, oido_total(path->alignments), path->cursor.depth))
        return;
    oido_command_path *const paths = next->commands->spare;
    int32_t place = 0;
    for (; place < next->count; place++) {
        const oido_command_path *other = &paths[place];
        if (other->cursor.first == path->cursor.first &&
            other->cursor.depth == path->cursor.depth) {
            if (other->alignments.in_piece > path->alignments.in_piece)
                path->last = other->last;
            path->alignments.in_blank = other->alignments.in_blank;
            path->alignments.in_piece =
                oido_log_add(path->alignments.in_piece, other->alignments.in_piece);
            break;
        }
    }
    if (place == MOST_PATHS)
        place = next->worst;
    next->count = oido_max(next->count, place + 1);
    paths[place] = *path;
    const int32_t rank = oido_total(path->alignments) + CREDIT * path->cursor.depth;
    next->ranks[place] = (int16_t)oido_min(rank, INT16_MAX);
    next->floor = oido_max(next->floor, rank - BEAM);
    if (next->count < MOST_PATHS)
        return;
    for (place = 0; place < MOST_PATHS; place++)
        if (next->ranks[place] < next->ranks[next->worst])
            next->worst = place;
    next->floor = oido_max(next->floor, next->ranks[next->worst]);
}

/* Tries every piece that goes on with one of the path's phrases, however unlikely: in noise, a rare
 * word's may be far down. `rest` and `pieces` have the same bytes since the path's cursor. */
static void extend(field *next, const oido_command_path *path, oido_cursor rest,
                   const oido_piece_range *pieces) {
    oido_cursor branch;
    for (int32_t byte; (byte = oido_take_branch(next->commands->list, &rest, &branch)) != 0;) {
        oido_piece_range longer = *pieces;
        const int32_t piece = oido_narrow_pieces(&next->commands->index, &longer, byte);
        if (piece >= 0) {
            const int32_t score =
                oido_open_to(path->alignments, path->last, piece) + score_of(next->frame, piece);
            enter(next, &(oido_command_path){{OIDO_IMPOSSIBLE, score}, branch, (int16_t)piece});
        }
        if (longer.end - longer.first > (piece >= 0) && longer.depth < LONGEST_PIECE_BYTES)
            extend(next, path, branch, &longer);
    }
}

/* How much a frame's likeliest classes together outweigh its best one. The model is too sure of
 * itself when it mishears, so this is at half scale. */
static int32_t doubt_of(const oido_frame *frame) {
    /* Most of it is in terms too small for oido_log_add. */
    uint32_t sum = oido_exp(oido_score(frame, frame->blank) / 2);
    for (int32_t nth = 0; nth < frame->count; nth++)
        sum += oido_exp(oido_score(frame, frame->candidates[nth]) / 2);
    return oido_log(sum);
}

void oido_commands_advance(oido_commands *commands, const oido_frame *frame) {
    oido_command_path *const paths = commands->paths, *const end = paths + commands->count;
    if (paths == end)
        return;
    commands->doubt = oido_min(commands->doubt + doubt_of(frame), GREATEST_DOUBT);
    field next;
    next.commands = commands, next.frame = frame;
    next.count = next.worst = 0, next.floor = OIDO_IMPOSSIBLE;
    for (const oido_command_path *path = paths; path < end; path++) {
        oido_command_path same = *path;
        same.alignments.in_blank = oido_total(path->alignments) + score_of(frame, frame->blank);
        if (path->last >= 0)
            same.alignments.in_piece =
                oido_max(path->alignments.in_piece + score_of(frame, path->last), OIDO_IMPOSSIBLE);
        enter(&next, &same);
    }
    const oido_piece_range all = oido_all_pieces(&commands->index);
    const int32_t likeliest =
        frame->count ? score_of(frame, frame->candidates[0]) : OIDO_IMPOSSIBLE;
    for (const oido_command_path *path = paths; path < end; path++)
        if (is_alive(&next, oido_total(path->alignments) + likeliest,
                     path->cursor.depth + USUAL_PIECE_BYTES))
            extend(&next, path, path->cursor, &all);
    commands->paths = commands->spare;
    commands->spare = paths;
    commands->count = next.count;
}

/* A phrase that has been spelt to its end. */
typedef struct {
    uint16_t line;
    int32_t score, rarity;
    int32_t standing; /* against the others */
} ending;

/* How much rarity adds to a standing, out of 2 * POOR_FIT. Where it cannot hear, the model leans to
 * common words, which says nothing about a list. Where a phrase fits, its ear decides. */
static int32_t weight_of_rarity(const oido_commands *commands) {
    int32_t behind = POOR_FIT;
    for (int32_t index = 0; index < commands->count; index++)
        if (oido_ends_phrase(commands->list, commands->paths[index].cursor))
            behind = oido_min(behind, -oido_total(commands->paths[index].alignments));
    return oido_max(behind, 0);
}

oido_command oido_commands_verdict(const oido_commands *commands) {
    const oido_phrases *list = commands->list;
    const char *const text = (const char *)list;
    const int32_t weight = weight_of_rarity(commands);
    ending best = {.standing = OIDO_IMPOSSIBLE};
    int32_t rival = OIDO_IMPOSSIBLE, decoy = OIDO_IMPOSSIBLE;
    for (int32_t index = 0; index < commands->count; index++) {
        const oido_command_path *path = &commands->paths[index];
        if (!oido_ends_phrase(list, path->cursor))
            continue;
        ending one = {oido_phrase_at(list, path->cursor.first)->line, oido_total(path->alignments),
                      oido_rarity(&commands->index, oido_phrase_spelling(list, path->cursor.first)),
                      0};
        one.standing = one.score + one.rarity * weight / (2 * POOR_FIT);
        if (text[one.line] == 0) {
            decoy = oido_max(decoy, one.standing);
            continue;
        }
        if (one.line != best.line)
            rival = oido_max(rival, oido_min(one.standing, best.standing));
        if (one.standing > best.standing)
            best = one;
    }
    if (best.standing == OIDO_IMPOSSIBLE)
        return (oido_command){NULL, 0};

    /* It must stand out from other speech, from the next command, and from the decoys. */
    const int32_t allowance = oido_min(allowance_for_rarity(best.rarity, commands->doubt),
                                       allowance_for_doubt(commands->doubt));
    const int32_t lead =
        oido_min(best.score + allowance, best.standing - oido_max(rival + LEAST_MARGIN, decoy));
    const int32_t score = 500 + 500 * lead / (oido_max(lead, -lead) + HALFWAY_LEAD);
    const bool matches = score >= (int32_t)list->setting;
    return (oido_command){matches ? text + best.line : NULL, (uint16_t)score};
}
