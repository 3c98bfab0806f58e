#include "settings.h"

#include "crc32.h"

#define PINS(first, last) ((2ull << (last)) - (1ull << (first)))
#define FREE_PINS                                                                                  \
    (PINS(1, 2) | PINS(4, 18) | PINS(21, 21) | PINS(38, 42) | PINS(47, SETTINGS_PINS - 1))

bool settings_pin_is_free(uint32_t pin) {
    return pin < SETTINGS_PINS && (FREE_PINS >> pin & 1);
}

bool settings_are_sound(const board_settings *settings) {
    const size_t covered = sizeof *settings - offsetof(board_settings, active_low);
    if (settings->magic != SETTINGS_MAGIC ||
        settings->checksum != oido_crc32(0, &settings->active_low, covered) ||
        settings->gain_bits > SETTINGS_MOST_GAIN_BITS ||
        settings->action_count > SETTINGS_ACTIONS ||
        (settings->clock == NO_PIN) != (settings->data == NO_PIN) ||
        (settings->sda == NO_PIN) != (settings->scl == NO_PIN))
        return false;

    const uint8_t wired[] = {settings->clock, settings->word_select, settings->data, settings->sda,
                             settings->scl};
    uint64_t used = 0;
    for (size_t i = 0; i < sizeof wired; i++) {
        if (wired[i] == NO_PIN)
            continue;
        if (!settings_pin_is_free(wired[i]) || used >> wired[i] & 1)
            return false;
        used |= 1ull << wired[i];
    }
    for (size_t i = 0; i < settings->action_count; i++) {
        const pin_action *action = &settings->actions[i];
        if (!settings_pin_is_free(action->pin) || used >> action->pin & 1 ||
            action->kind > ACTION_PULSE)
            return false;
    }
    return true;
}
