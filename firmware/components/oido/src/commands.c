#include "commands.h"

#define MOST_PATHS 64
#define GREATEST_DEFICIT (16 * OIDO_NAT)
#define LEAST_MARGIN (3 * OIDO_NAT / 2) /* over the next command */
/* The lead, of either sign, that takes a score half of the way from 500 to its limit. */
#define HALFWAY_LEAD (2 * OIDO_NAT)

/* The model is too sure of itself when it mishears. At half scale, many fair alignments of a
 * command can outweigh one good one. Every score in this file is at that scale. */
static int32_t softened(const oido_frame *frame, int32_t piece) {
    return oido_score(frame, piece) / 2;
}

int32_t oido_commands_bytes(void) {
    return 2 * MOST_PATHS * (int32_t)sizeof(oido_command_path) + OIDO_BUFFER_SLACK;
}

void oido_commands_open(oido_commands *commands, oido_stack *stack) {
    commands->list = NULL;
    commands->paths = oido_take(stack, 2 * MOST_PATHS * sizeof(oido_command_path));
    commands->spare = commands->paths + MOST_PATHS;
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
    oido_command_path *paths;
    int32_t totals[MOST_PATHS];
    int32_t count;
    int32_t floor; /* a new path must beat this */
} field;

static int32_t worst(const field *next) {
    int32_t found = 0;
    for (int32_t index = 1; index < next->count; index++)
        if (next->totals[index] < next->totals[found])
            found = index;
    return found;
}

/* Paths with the same letters and the same last piece have the same future, so they add up. */
static void enter(field *next, oido_command_path path) {
    int32_t place = 0;
    for (; place < next->count; place++) {
        const oido_command_path *other = &next->paths[place];
        if (other->last == path.last && other->cursor.first == path.cursor.first &&
            other->cursor.depth == path.cursor.depth) {
            path.alignments.in_blank = other->alignments.in_blank;
            path.alignments.in_piece =
                oido_log_add(path.alignments.in_piece, other->alignments.in_piece);
            break;
        }
    }
    if (place == MOST_PATHS)
        place = worst(next);
    next->count = oido_max(next->count, place + 1);
    next->paths[place] = path;
    next->totals[place] = oido_total(path.alignments);
    if (next->count == MOST_PATHS)
        next->floor = next->totals[worst(next)];
}

/* How much all of a frame's classes together outweigh its best one. */
static int32_t doubt_of(const oido_frame *frame) {
    int32_t sum = softened(frame, frame->blank);
    for (int32_t nth = 0; nth < frame->count; nth++)
        sum = oido_log_add(sum, softened(frame, frame->candidates[nth]));
    return sum;
}

void oido_commands_advance(oido_commands *commands, const oido_pieces *pieces,
                           const oido_frame *frame) {
    oido_command_path *const paths = commands->paths, *const end = paths + commands->count;
    if (paths == end)
        return;
    commands->doubt = oido_min(commands->doubt + doubt_of(frame), GREATEST_DEFICIT);
    field next;
    next.paths = commands->spare, next.count = 0, next.floor = -GREATEST_DEFICIT;
    for (const oido_command_path *path = paths; path < end; path++) {
        oido_command_path same = *path;
        same.alignments.in_blank = oido_total(path->alignments) + softened(frame, frame->blank);
        if (path->last >= 0)
            same.alignments.in_piece =
                oido_max(path->alignments.in_piece + softened(frame, path->last), OIDO_IMPOSSIBLE);
        if (oido_total(same.alignments) > next.floor)
            enter(&next, same);
    }
    for (int32_t nth = 0; nth < frame->count; nth++) {
        const int16_t piece = frame->candidates[nth];
        for (const oido_command_path *path = paths; path < end; path++) {
            const int32_t score =
                oido_open_to(path->alignments, path->last, piece) + softened(frame, piece);
            if (score <= next.floor)
                continue;
            const oido_cursor cursor =
                oido_follow(commands->list, path->cursor, oido_spell(pieces, piece));
            if (!oido_is_lost(cursor))
                enter(&next, (oido_command_path){{OIDO_IMPOSSIBLE, score}, cursor, piece});
        }
    }
    commands->spare = paths;
    commands->paths = next.paths;
    commands->count = next.count;
}

/* Over all of a command's spellings, and all the ways to split them. */
static int32_t score_of_line(const oido_commands *commands, uint16_t line) {
    int32_t score = OIDO_IMPOSSIBLE;
    for (const oido_command_path *path = commands->paths; path < commands->paths + commands->count;
         path++)
        if (oido_ends_phrase(commands->list, path->cursor) &&
            oido_phrase_at(commands->list, path->cursor.first)->line == line)
            score = oido_log_add(score, oido_total(path->alignments));
    return score;
}

/* How far behind free text a command may fall. Other speech seldom comes near a long one. But where
 * the model is in no doubt, words that differ from the command were really said. */
static int32_t allowance(int32_t bytes, int32_t doubt) {
    return oido_min(oido_max(OIDO_NAT * (11 * bytes - 76) / 16, OIDO_NAT),
                    (14 * OIDO_NAT + 3 * doubt) / 4);
}

oido_command oido_commands_verdict(const oido_commands *commands) {
    const oido_phrases *list = commands->list;
    const char *const text = (const char *)list;
    const oido_phrase *best = NULL;
    int32_t best_score = OIDO_IMPOSSIBLE, rival_score = OIDO_IMPOSSIBLE, bytes = 0;
    int32_t decoys_score = OIDO_IMPOSSIBLE;
    for (int32_t index = 0; index < commands->count; index++) {
        const oido_command_path *path = &commands->paths[index];
        const oido_phrase *phrase = oido_phrase_at(list, path->cursor.first);
        if (!oido_ends_phrase(list, path->cursor) || (best && phrase->line == best->line))
            continue;
        if (text[phrase->line] == 0) {
            decoys_score = oido_log_add(decoys_score, oido_total(path->alignments));
            continue;
        }
        const int32_t score = score_of_line(commands, phrase->line);
        rival_score = oido_max(rival_score, oido_min(score, best_score));
        if (score > best_score)
            best = phrase, best_score = score, bytes = path->cursor.depth;
    }
    if (!best)
        return (oido_command){NULL, 0};
    /* It must stand out from other speech, from the next command, and from the decoys. */
    const int32_t bar = oido_max(-allowance(bytes, commands->doubt),
                                 oido_max(rival_score + LEAST_MARGIN, decoys_score));
    const int32_t lead = best_score - bar;
    const int32_t score = 500 + 500 * lead / (oido_max(lead, -lead) + HALFWAY_LEAD);
    const bool matches = score >= (int32_t)list->setting;
    return (oido_command){matches ? text + best->line : NULL, (uint16_t)score};
}
