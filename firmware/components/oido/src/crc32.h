#ifndef OIDO_CRC32_H
#define OIDO_CRC32_H

#include <stddef.h>
#include <stdint.h>

/* zlib's CRC-32. Start with a `crc` of 0, and pass the result on to continue. */
uint32_t oido_crc32(uint32_t crc, const void *data, size_t bytes);

#endif
