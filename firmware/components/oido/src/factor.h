/* Scales, as 15-bit floating point in integer registers: the same bits on every processor. */
#ifndef OIDO_FACTOR_H
#define OIDO_FACTOR_H

#include <stdint.h>

/* mantissa / 2^shift, with the mantissa in 16384..32767. Products and inverses round toward zero.
 */
typedef struct {
    int32_t mantissa;
    int32_t shift;
} oido_factor;

static inline int32_t oido_min(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static inline int32_t oido_max(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static inline int32_t oido_clamp(int32_t value, int32_t low, int32_t high) {
    return oido_min(oido_max(value, low), high);
}

#ifdef __GNUC__
#define OIDO_INLINE static inline __attribute__((always_inline))
#define OIDO_OUT_OF_LINE static __attribute__((noinline))
#else
#define OIDO_INLINE static inline
#define OIDO_OUT_OF_LINE static
#endif

/* `value` must not be 0. */
static inline int32_t oido_bit_length(uint32_t value) {
#if defined(__XTENSA__) /* clang would spend 30 instructions on the builtin */
    int32_t zeros;
    __asm__("nsau %0, %1" : "=r"(zeros) : "r"(value));
    return 32 - zeros;
#elif defined(__GNUC__)
    return 32 - __builtin_clz(value);
#else
    int32_t bits = 0;
    for (; value != 0; value >>= 1)
        bits++;
    return bits;
#endif
}

/* 0 counts as 1. */
static inline oido_factor oido_factor_of(uint32_t value) {
    value = value > 1 ? value : 1;
    int32_t bits = oido_bit_length(value);
    return (oido_factor){(int32_t)(value << (32 - bits) >> 17), 15 - bits};
}

static inline oido_factor oido_factor_shifted(oido_factor a, int32_t left) {
    return (oido_factor){a.mantissa, a.shift - left};
}

/* For values below 2^60. */
static inline oido_factor oido_factor_of_wide(uint64_t value) {
    if (value >> 32 == 0)
        return oido_factor_of((uint32_t)value);
    if (value >> 46 == 0)
        return oido_factor_shifted(oido_factor_of((uint32_t)(value >> 14)), 14);
    return oido_factor_shifted(oido_factor_of((uint32_t)(value >> 28)), 28);
}

static inline oido_factor oido_factor_times(oido_factor a, oido_factor b) {
    int32_t product = a.mantissa * b.mantissa;
    int32_t drop = 14 + (product >> 29);
    return (oido_factor){product >> drop, a.shift + b.shift - drop};
}

static inline oido_factor oido_factor_inverse(oido_factor a) {
    return (oido_factor){((1 << 29) - 1) / a.mantissa, 29 - a.shift};
}

static inline oido_factor oido_factor_root(oido_factor a) {
    int32_t lift = 14 + (a.shift & 1); /* makes the shift even, and the square 2^28..2^30 */
    int32_t square = a.mantissa << lift;
    int32_t root = 11605 + (square >> 14) / 3; /* within 4 %, then two of Newton's steps */
    root = (root + square / root) >> 1;
    root = (root + square / root) >> 1;
    return (oido_factor){oido_min(root, INT16_MAX), (a.shift + lift) >> 1};
}

#endif
