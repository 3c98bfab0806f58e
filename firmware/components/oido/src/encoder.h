/* The forward pass over one window of frames.
 *
 * Each module works through the window in spans of as many frames as internal RAM holds, and passes
 * over its weights once a span. Spans, and where a buffer lives, never change a result.
 */
#ifndef OIDO_ENCODER_H
#define OIDO_ENCODER_H

#include "guess.h"
#include "layers.h"
#include "past.h"
#include "search.h"
#include "spectrogram.h"

/* What the model runs on: the spectrogram's first `features` frames. */
typedef struct {
    const oido_spectrogram *spectrogram;
    int32_t features;
    oido_past past;
    const oido_guesser *guesser; /* or NULL */
    oido_sums ahead;             /* the front end's first rows, where they are known already */
} oido_window;

static inline int32_t oido_window_frames(const oido_window *window) {
    return (window->features + OIDO_SUBSAMPLING - 1) / OIDO_SUBSAMPLING;
}

/* What a module needs besides the residual stream. */
typedef struct {
    int32_t window_bytes; /* for the whole window, in either arena */
    int32_t fixed_bytes;  /* in internal RAM */
    int32_t frame_bytes;  /* in internal RAM, for each frame of a span */
} oido_needs;

/* Shorter spans would wait for their weights, so window buffers go to PSRAM to make room for this.
 */
#define OIDO_GOOD_SPAN 64

#define OIDO_LEAST_SPAN 4

/* The internal RAM that a module needs for spans of `frames`. */
static inline int32_t oido_working_bytes(oido_needs needs, int32_t frames) {
    return needs.fixed_bytes + oido_span_bytes(frames, needs.frame_bytes);
}

/* The most that any of the modules needs: of internal RAM to work in, and for window buffers. */
oido_mark oido_greatest_needs(const oido_needs *modules, size_t count, int32_t span);

static inline int32_t oido_residual_bytes(const oido_shape *shape, int32_t frames) {
    return frames * (2 * shape->width + (int32_t)sizeof(oido_level));
}

/* Every product adds to the residual stream, so it has the first call on internal RAM, less what
 * the modules need to work in. */
oido_sums oido_take_residual(oido_runtime *runtime, const oido_window *window, int32_t reserve);

oido_needs oido_subsampling_needs(const oido_shape *shape);
oido_needs oido_feed_forward_needs(const oido_shape *shape);
oido_needs oido_attention_needs(const oido_shape *shape, int32_t keys);
oido_needs oido_convolution_needs(const oido_shape *shape, int32_t frames);

/* Each module takes its tensors from `tensors` on, and returns the first that is not its own. */

/* Fills rows of the residual stream, of which the first is the window's `first_row`. */
const oido_tensor *oido_subsample(oido_runtime *runtime, const oido_front *front,
                                  const oido_window *window, int32_t first_row,
                                  const oido_sums *residual);
const oido_tensor *oido_feed_forward(oido_runtime *runtime, const oido_tensor *tensors,
                                     const oido_sums *residual);
const oido_tensor *oido_attend(oido_runtime *runtime, const oido_tensor *tensors, oido_past *past,
                               const oido_sums *residual);
const oido_tensor *oido_convolve(oido_runtime *runtime, const oido_tensor *tensors, oido_past *past,
                                 const oido_sums *residual);

/* At the start of a span's work: after `last` comes the next span's `first`, or what follows. */
static inline void oido_plan_span(oido_runtime *runtime, const oido_tensor *first,
                                  const oido_tensor *last, bool more_spans) {
    oido_weights_turn(&runtime->weights, last, more_spans ? first : last + 1);
}

/* The window's features with less noise and echo, as a spectrogram that is measured. That stays in
 * external RAM, for the caller to release. */
const oido_spectrogram *oido_enhance(oido_runtime *runtime, const oido_header *header,
                                     const oido_window *window);
int32_t oido_enhanced_bytes(const oido_shape *shape);
/* The least of each arena that it takes besides, for any window. */
oido_mark oido_enhancer_least_bytes(const oido_shape *shape);

/* The least of each arena that oido_encode takes, for any window. */
oido_mark oido_encoder_least_bytes(const oido_shape *shape);

/* Runs the model, and gives the search the frames' scores: all of them, or those that join a
 * stream's past. */
void oido_encode(oido_runtime *runtime, const oido_header *header, const oido_window *window,
                 oido_search *search);

#endif
