/* What a board is wired to, and what its commands do. `oido build` writes this as settings.bin, and
 * it has a flash sector of its own, so a change needs no compiler. Little-endian, with no padding.
 */
#ifndef OIDO_SETTINGS_H
#define OIDO_SETTINGS_H

#include "oido_listener.h"

#define SETTINGS_PARTITION "oido_settings"
#define SETTINGS_MAGIC 0x3154534F /* "OST1": another layout takes another number */
#define SETTINGS_ACTIONS 64
#define SETTINGS_PINS 49
#define SETTINGS_MOST_GAIN_BITS 6
#define NO_PIN 255

typedef enum { ACTION_OFF, ACTION_ON, ACTION_TOGGLE, ACTION_PULSE } action_kind;

typedef struct {
    uint32_t command; /* the CRC-32 of its line */
    uint16_t pulse_ms;
    uint8_t pin;
    uint8_t kind; /* action_kind */
} pin_action;

typedef struct {
    uint32_t magic;
    uint32_t checksum;   /* the CRC-32 of all that follows */
    uint64_t active_low; /* a bit for each pin */
    /* A microphone has `clock` and `data`. With `word_select` it is I2S, and without it PDM. */
    uint8_t clock, word_select, data;
    uint8_t gain_bits;
    uint8_t sda, scl; /* an SSD1306 */
    uint16_t wait_ms;
    uint64_t action_count;
    pin_action actions[SETTINGS_ACTIONS];
} board_settings;

/* False for pins that do not exist, and those of flash, PSRAM, USB, UART0 and the boot straps. */
bool settings_pin_is_free(uint32_t pin);

/* Whether they are intact, and give each pin that they name, a free one, a single use. */
bool settings_are_sound(const board_settings *settings);

#endif
