/* From a microphone's two slots to the listener's samples, and their level. */
#include "state.h"

#define PIECE_FRAMES 80
#define LEVEL_SAMPLES 1600
#define OFFSET_BITS 7   /* a high-pass filter at 20 Hz */
#define ACTIVITY_BITS 6 /* a slot is judged over about 64 pieces */

/* A microphone drives one slot, which its L/R pin chooses. The other is still, at any offset. */
static uint32_t live_slot(microphone_state *microphone, const int32_t *frames, uint32_t count) {
    for (uint32_t slot = 0; slot < 2; slot++) {
        uint64_t *activity = &microphone->activity[slot];
        *activity -= *activity >> ACTIVITY_BITS;
        for (uint32_t i = 0; i < count; i++) {
            const int32_t value = frames[2 * i + slot] >> 8;
            const int32_t step = value - microphone->previous[slot];
            *activity += (uint32_t)(step < 0 ? -step : step);
            microphone->previous[slot] = value;
        }
    }
    const uint32_t slot = microphone->slot;
    return microphone->activity[!slot] > 4 * microphone->activity[slot] ? !slot : slot;
}

/* `offset` has 6 bits of fraction. */
static int32_t without_offset(int32_t *offset, int32_t word) {
    const int32_t value = (word >> 2) - *offset;
    *offset += value >> OFFSET_BITS;
    return value >> 6;
}

static void measure(microphone_state *microphone, int32_t sample) {
    const uint32_t size = (uint32_t)(sample < 0 ? -sample : sample);
    microphone->squares += size * size;
    microphone->loudest = size > microphone->loudest ? size : microphone->loudest;
    if (++microphone->counted < LEVEL_SAMPLES)
        return;
    microphone->power = (uint32_t)((microphone->squares + LEVEL_SAMPLES - 1) / LEVEL_SAMPLES);
    microphone->peak = microphone->loudest;
    microphone->squares = microphone->loudest = microphone->counted = 0;
}

static void convert(microphone_state *microphone, uint32_t gain_bits, const int32_t *frames,
                    int16_t *samples, uint32_t count) {
    for (uint32_t slot = 0; slot < 2 && !microphone->started; slot++) {
        microphone->previous[slot] = frames[slot] >> 8;
        microphone->offset[slot] = frames[slot] >> 2;
    }
    microphone->started = true;
    const uint32_t slot = live_slot(microphone, frames, count), shift = 8 - gain_bits;
    microphone->slot = slot;
    for (uint32_t i = 0; i < count; i++) {
        without_offset(&microphone->offset[!slot], frames[2 * i + !slot]);
        int32_t value = without_offset(&microphone->offset[slot], frames[2 * i + slot]);
        value = (value + (1 << shift >> 1)) >> shift;
        value = value > INT16_MAX ? INT16_MAX : value < INT16_MIN ? INT16_MIN : value;
        samples[i] = (int16_t)value;
        measure(microphone, value);
    }
}

uint32_t app_room(const app_state *app) {
    return app->live.listening ? oido_listener_report(app->live.listener).room : 0;
}

void app_miss(app_state *app, uint32_t count) {
    live_state *live = &app->live;
    if (count == 0 || !live->listening)
        return;
    live->microphone.lost_at = oido_listener_report(live->listener).taken;
    live->microphone.lost = live->microphone.lost + count;
}

void app_hear(app_state *app, const int32_t *frames, uint32_t count) {
    live_state *live = &app->live;
    while (count > 0 && app->port.microphone == MICROPHONE_ON) {
        int16_t samples[PIECE_FRAMES];
        const uint32_t piece = smaller(count, PIECE_FRAMES);
        convert(&live->microphone, app->port.settings->gain_bits, frames, samples, piece);
        if (live->listening)
            app_miss(app, piece - (uint32_t)oido_listener_hear(live->listener, samples, piece));
        frames += 2 * piece, count -= piece;
    }
}
