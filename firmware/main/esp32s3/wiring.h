/* The settings in flash, and the outputs that they name: pins and the display. */
#ifndef OIDO_WIRING_H
#define OIDO_WIRING_H

#include "app.h"

/* NULL unless the board has sound ones. */
const board_settings *wiring_find_settings(void);

/* Makes the pin an output, which starts at this level. */
void wiring_set_pin(uint32_t pin, bool high);

/* False unless the settings name a display, and it answers. */
bool wiring_open_display(const board_settings *settings);

void wiring_draw(const uint8_t *data, size_t bytes);

#endif
