/* For the listener, whose early runs are guesses that the speaker has finished. */
#ifndef OIDO_GUESS_H
#define OIDO_GUESS_H

#include "oido.h"

/* As oido_poll for a finished clip, but asks `is_wrong` before each block of the model. Once that
 * says yes, the rest of the work is skipped, and the result has no words. */
bool oido_poll_guess(oido_engine *engine, oido_result *result, bool (*is_wrong)(void *guesser),
                     void *guesser);

#endif
