/* Log probabilities as integers, OIDO_SCORE_UNIT to a nat. */
#ifndef OIDO_LOGARITHM_H
#define OIDO_LOGARITHM_H

#include "factor.h"
#include "oido.h"

#define OIDO_NAT OIDO_SCORE_UNIT
/* Far below any real score, and far enough from INT32_MIN that a few more can be added. */
#define OIDO_IMPOSSIBLE (-(1 << 28))

/* log(exp(a) + exp(b)), within 0.02: the correction is log 2 * (1 - distance / 5.7)^4. */
static inline int32_t oido_log_add(int32_t a, int32_t b) {
    const int32_t reach = 730, high = oido_max(a, b), left = reach - (high - oido_min(a, b));
    if (left <= 0)
        return high;
    const int32_t square = left * left >> 4;
    return high + (((square * square >> 14) * 1374 + (1 << 19)) >> 20);
}

/* log(value / 32768), within 0.015. */
static inline int32_t oido_log(uint32_t value) {
    const oido_factor factor = oido_factor_of(value);
    const int32_t x = factor.mantissa - 16384; /* log2(1 + x) is nearly x + 0.345 x (1 - x) */
    const int32_t log2 = x + ((x * (16384 - x) >> 14) * 353 >> 10) - (factor.shift + 1) * 16384;
    return (log2 * 1420 + (1 << 17)) >> 18;
}

/* 32768 * exp(score), for a score of -65535 to 0. It is within 0.5 % and a unit. */
static inline uint32_t oido_exp(int32_t score) {
    const int32_t halvings = -score * 2955 >> 8, x = halvings & 1023; /* out of 1024 */
    /* 2^-x is nearly 1 - x / 2 - 0.172 x (1 - x) */
    const int32_t power = 32768 - 16 * x - (x * (1024 - x) * 11 >> 11);
    return (uint32_t)power >> oido_min(halvings >> 10, 31);
}

#endif
