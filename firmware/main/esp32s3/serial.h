/* The two links to a host: the chip's own USB port, and UART0 behind a board's USB bridge. */
#ifndef OIDO_SERIAL_H
#define OIDO_SERIAL_H

#include "app.h"

/* The USB driver drops whatever its ring cannot hold, so the host is told to stay within this. */
#define SERIAL_RECEIVE_BYTES 3584

/* Their interrupts go to the calling core. */
void serial_open(void);

/* Writes to both, and does not wait for a USB host. Call it from the task that serves. */
void serial_print(const char *text, size_t bytes);

/* Answers what has arrived on either link. False if nothing had. */
bool serial_serve(app_state *app);

#endif
