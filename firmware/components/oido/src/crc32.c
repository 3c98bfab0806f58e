#include "crc32.h"

/* A CRC is linear, so a byte's remainder is the exclusive or of its bits' remainders. */
#define BIT(byte, bit, remainder) ((byte) >> (bit) & 1 ? remainder : 0)
#define ROW_1(b)                                                                                   \
    (BIT(b, 0, 0x77073096u) ^ BIT(b, 1, 0xEE0E612Cu) ^ BIT(b, 2, 0x076DC419u) ^                    \
     BIT(b, 3, 0x0EDB8832u) ^ BIT(b, 4, 0x1DB71064u) ^ BIT(b, 5, 0x3B6E20C8u) ^                    \
     BIT(b, 6, 0x76DC4190u) ^ BIT(b, 7, 0xEDB88320u))
#define ROW_4(b) ROW_1(b), ROW_1(b + 1), ROW_1(b + 2), ROW_1(b + 3)
#define ROW_16(b) ROW_4(b), ROW_4(b + 4), ROW_4(b + 8), ROW_4(b + 12)
#define ROW_64(b) ROW_16(b), ROW_16(b + 16), ROW_16(b + 32), ROW_16(b + 48)

static const uint32_t remainders[256] = {ROW_64(0), ROW_64(64), ROW_64(128), ROW_64(192)};

uint32_t oido_crc32(uint32_t crc, const void *data, size_t bytes) {
    const uint8_t *next = data;
    crc = ~crc;
    for (size_t i = 0; i < bytes; i++)
        crc = remainders[(crc ^ next[i]) & 0xFF] ^ crc >> 8;
    return ~crc;
}
