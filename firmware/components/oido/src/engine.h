/* What engine.c shares with guess.c. */
#ifndef OIDO_ENGINE_H
#define OIDO_ENGINE_H

#include "encoder.h"
#include "log_mel.h"

struct oido_engine {
    oido_runtime runtime;
    oido_kernels kernels;
    uint32_t fallen_kernels;
    const oido_header *header;
    oido_log_mel log_mel;
    oido_spectrogram spectrogram;
    oido_search search;
    oido_past past;
    bool was_speech;      /* the last window of a stream rose and fell */
    uint32_t frames_done; /* encoder frames of the clip before the spectrogram's first */
    bool finished;
};

/* Adds the log-mel frame that is ready to the spectrogram, which must have room. */
void oido_add_frame(oido_engine *engine);

#endif
