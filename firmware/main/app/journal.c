#include "state.h"

void journal_add(journal *journal, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        journal->bytes[journal->drafted++ % JOURNAL_BYTES] = ((const uint8_t *)data)[i];
}

uint32_t journal_read(const journal *journal, uint32_t *position, void *data, uint32_t most) {
    const uint32_t written = journal->written;
    if (written - *position > JOURNAL_BYTES / 2)
        *position = written;
    const uint32_t bytes = smaller(written - *position, most);
    for (uint32_t i = 0; i < bytes; i++)
        ((uint8_t *)data)[i] = journal->bytes[(*position + i) % JOURNAL_BYTES];
    return bytes;
}
