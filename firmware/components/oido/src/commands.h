/* Which command, if any, a whole clip says.
 *
 * Every spelling of every command and decoy is aligned with the scores, and compared with the best
 * that free text could do. Paths that fall far behind are dropped, so other speech soon costs
 * nothing.
 */
#ifndef OIDO_COMMANDS_H
#define OIDO_COMMANDS_H

#include "phrases.h"
#include "piece_index.h"

/* A frame's candidates, which show the model's doubt, go down to this far below its best. */
#define OIDO_COMMAND_REACH (20 * OIDO_NAT)

/* The alignments of every split into pieces of the letters up to the cursor. */
typedef struct {
    oido_alignments alignments;
    oido_cursor cursor;
    int16_t last; /* the piece that the likeliest of them ends with, or -1 */
} oido_command_path;

typedef struct {
    const oido_phrases *list; /* or NULL */
    oido_piece_index index;
    oido_command_path *paths, *spare;
    int32_t count;
    int32_t doubt; /* the model's, summed over the clip so far */
} oido_commands;

/* Of external RAM. */
int32_t oido_commands_bytes(const oido_shape *shape);
void oido_commands_open(oido_commands *commands, const oido_shape *shape, oido_pieces pieces,
                        oido_stack *stack);

void oido_commands_start(oido_commands *commands);
void oido_commands_advance(oido_commands *commands, const oido_frame *frame);
oido_command oido_commands_verdict(const oido_commands *commands);

#endif
