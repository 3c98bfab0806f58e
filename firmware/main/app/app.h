/* The board's application, with nothing of ESP-IDF in it: the virtual board runs the same files.
 *
 * It has three parts, and none ever waits. A port polls them, each from a task of its own:
 *
 *     server:   for each link, read bytes, app_receive() them, and write link.reply; app_attend()
 *     worker:   app_work(), and sleep a little when it returns false
 *     capture:  app_hear() what the microphone gives
 */
#ifndef OIDO_APP_H
#define OIDO_APP_H

#include "frame.h"
#include "settings.h"

/* What a port found on its board. */
typedef struct {
    const void *model; /* the mapped partition, or NULL where there is none */
    size_t model_bytes;
    oido_arena internal;
    oido_arena external;
    uint32_t receive_bytes; /* how much each link holds unread without loss */
    reset_cause reset_cause;
    bool start_failed; /* the reset came while the model was loading, so do not try it again */

    const board_settings *settings; /* sound ones, or NULL */
    microphone_status microphone;   /* MICROPHONE_ON needs `settings` */

    /* These are optional, and are called by the server alone. */
    void (*set_pin)(uint32_t pin, bool high);
    void (*print)(const char *text, size_t bytes);   /* to the serial console */
    void (*draw)(const uint8_t *data, size_t bytes); /* one I2C write to the display */

    /* The rest is optional, and is called by the worker alone. */
    uint32_t cpu_hz;
    uint32_t (*cycles)(void); /* may wrap */
    void (*feed_watchdog)(void);
    void (*preload)(void *user, const void *address, size_t bytes); /* as in oido_config */
} app_port;

/* One serial connection. Starts as all zeros. */
typedef struct {
    frame_decoder decoder;
    uint8_t reply[FRAME_BYTES];
    size_t reply_bytes;
} app_link;

typedef struct app_state app_state;

size_t app_state_bytes(void);

/* `memory` is app_state_bytes() long and 8-byte aligned. The first app_work loads the model. */
app_state *app_create(void *memory, const app_port *port);

/* Reads up to the end of one request, and returns how much. Send the link's reply, if it has one,
 * then call again with the rest. */
size_t app_receive(app_state *app, app_link *link, const uint8_t *data, size_t bytes);

/* Works the pins, the console and the display. Call it every few milliseconds. The time may wrap.
 */
void app_attend(app_state *app, uint32_t now_ms);

/* Takes 16 kHz frames of two slots, left then right, each with its data in the top bits. */
void app_hear(app_state *app, const int32_t *frames, uint32_t count);

/* How many frames app_hear can take now without loss, for a source that can wait. */
uint32_t app_room(const app_state *app);

/* Tells of frames that the driver has lost. */
void app_miss(app_state *app, uint32_t count);

/* Does the engine's next piece of work, which can take seconds. False if there was none. */
bool app_work(app_state *app);

/* Whether the board can transcribe, or why not, in a few words for the console. */
const char *app_state_text(const app_state *app);

#endif
