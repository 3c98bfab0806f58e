/* For the listener: work on a clip that is still growing, so that its text follows its end soon.
 *
 * The clip must be shorter than the engine's window, and have had no result from oido_poll.
 */
#ifndef OIDO_GUESS_H
#define OIDO_GUESS_H

#include "oido.h"

typedef struct {
    oido_arena memory;    /* for the head start, in PSRAM */
    int32_t frames_ahead; /* that have been through the front end; set it to 0 for a new clip */
    bool (*is_wrong)(void *user);
    void *user;
} oido_guesser;

/* Runs the front end on what has been pushed, in steps that depend on the samples alone. */
void oido_work_ahead(oido_engine *engine, oido_guesser *guesser);

/* The result if the clip ends here; it can also go on. `is_wrong` is asked before each block of the
 * model. Once that says yes, the rest of the work is skipped, and the result has no words. */
void oido_guess(oido_engine *engine, oido_guesser *guesser, oido_result *result);

#endif
