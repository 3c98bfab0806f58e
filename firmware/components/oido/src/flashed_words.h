/* The lists of words that follow the image in its partition. */
#ifndef OIDO_FLASHED_WORDS_H
#define OIDO_FLASHED_WORDS_H

#include "oido.h"
#include "phrases_format.h"

/* Replaces the engine's lists. Anything but a list after the image means that none was flashed. */
static inline oido_status oido_use_flashed_words(oido_engine *engine, const void *partition,
                                                 size_t bytes) {
    oido_info info;
    oido_describe(engine, &info);
    const size_t offset = info.image_bytes + -info.image_bytes % OIDO_SECTOR_BYTES;
    oido_use_words(engine, NULL, 0);
    if (offset + sizeof(oido_phrases) > bytes)
        return OIDO_OK;
    const oido_phrases *lists = (const void *)((const uint8_t *)partition + offset);
    if (lists->magic != OIDO_PHRASES_MAGIC)
        return OIDO_OK;
    return oido_use_words(engine, lists, bytes - offset);
}

#endif
