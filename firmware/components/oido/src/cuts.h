/* Where a clip is cut into the stretches that the model runs on. */
#ifndef OIDO_CUTS_H
#define OIDO_CUTS_H

#include "spectrogram.h"

/* A clip of up to 10 s is never cut while it fits the window. */
#define OIDO_WHOLE_CLIP_FRAMES 1000

/* The number of frames in the next stretch: all of them, or whole encoder frames up to a pause.
 * Unless the clip has `ended`, the spectrogram is full. `was_cut` says that it holds a remainder.
 */
int32_t oido_next_stretch(const oido_spectrogram *spectrogram, bool ended, bool was_cut);

#endif
