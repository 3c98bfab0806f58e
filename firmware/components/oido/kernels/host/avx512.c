#include "host.h"

#ifdef OIDO_X86
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,avx512f,avx512bw,avx512vl,avx512vnni"))), \
                             apply_to = function)
#else
#pragma GCC target("avx2,avx512f,avx512bw,avx512vl,avx512vnni")
#endif

#include "../portable/arithmetic.h"

#define ROWS 8
typedef __m512i lanes;

/* VNNI wants one side unsigned: the weights are raised by 128, and this takes that away again. */
static inline int32_t start(const int8_t *inputs, int32_t terms) {
    __m128i sums = _mm_setzero_si128();
    for (int32_t term = 0; term < terms; term += 16)
        sums = _mm_dpbusd_epi32(sums, _mm_set1_epi8(-128), *(const __m128i *)(inputs + term));
    sums = _mm_hadd_epi32(sums, sums);
    return -_mm_cvtsi128_si32(_mm_hadd_epi32(sums, sums));
}

static inline lanes filled(int32_t value) {
    return _mm512_set1_epi32(value);
}

static inline __m256i half(lanes all, int32_t which) {
    return which ? _mm512_extracti64x4_epi64(all, 1) : _mm512_castsi512_si256(all);
}

static inline lanes prepare(__m256i low, __m256i high) {
    return _mm512_xor_si512(_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1),
                            _mm512_set1_epi8(-128));
}

static inline lanes add(lanes sums, lanes weights, int32_t four) {
    return _mm512_dpbusd_epi32(sums, weights, filled(four));
}

#include "x86_product.h"

const oido_kernels oido_avx512_kernels = OIDO_KERNELS_WITH(x86_product);

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
