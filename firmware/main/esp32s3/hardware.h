/* The ESP32-S3's side of app_port: flash, memory, cache, clock and watchdog. */
#ifndef OIDO_HARDWARE_H
#define OIDO_HARDWARE_H

#include "app.h"

/* Maps the model and takes the engine's memory. Call it after every other allocation. */
app_port hardware_claim(void);

/* Brackets the loading of the model, so that the next start knows if a reset came in between. */
void hardware_mark_loading(bool loading);

#endif
