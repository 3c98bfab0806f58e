/* Which command, if any, a whole clip says.
 *
 * Every spelling of every command and decoy is aligned with the scores, and compared with the best
 * that free text could do. Paths that fall far behind are dropped, so other speech soon costs
 * nothing.
 */
#ifndef OIDO_COMMANDS_H
#define OIDO_COMMANDS_H

#include "memory.h"
#include "phrases.h"

/* Pieces are tried down to this far below a frame's best. */
#define OIDO_COMMAND_REACH (20 * OIDO_NAT)

typedef struct {
    oido_alignments alignments;
    oido_cursor cursor;
    int16_t last; /* piece, or -1 */
} oido_command_path;

typedef struct {
    const oido_phrases *list; /* or NULL */
    oido_command_path *paths, *spare;
    int32_t count;
    int32_t doubt; /* the model's, summed over the clip so far */
} oido_commands;

/* Of external RAM. */
int32_t oido_commands_bytes(void);
void oido_commands_open(oido_commands *commands, oido_stack *stack);

void oido_commands_start(oido_commands *commands);
void oido_commands_advance(oido_commands *commands, const oido_pieces *pieces,
                           const oido_frame *frame);
oido_command oido_commands_verdict(const oido_commands *commands);

#endif
