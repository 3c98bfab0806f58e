#include "oido.h"

#define STAND_IN_WINDOW 700

static inline uint64_t stand_in_digest(uint64_t digest, int16_t sample) {
    return digest * 1000003 + (uint16_t)sample + 1;
}

static inline char stand_in_letter(int16_t sample) {
    return (char)('a' + (uint16_t)sample % 26);
}
