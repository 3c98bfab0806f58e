/* The microphone: I2S or PDM, read by a task of its own. */
#ifndef OIDO_CAPTURE_H
#define OIDO_CAPTURE_H

#include "app.h"

/* Takes the driver's memory. Its interrupt goes to the calling core. */
microphone_status capture_open(const board_settings *settings);

/* Starts the task, on the calling core, if there is a microphone. */
void capture_start(app_state *app);

#endif
