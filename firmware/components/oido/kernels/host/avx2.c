#include "host.h"

#ifdef OIDO_X86
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

#include "../portable/arithmetic.h"

#define ROWS 4
typedef struct {
    __m256i low, high;
} lanes;

static inline int32_t start(const int8_t *inputs, int32_t terms) {
    (void)inputs, (void)terms;
    return 0;
}

static inline lanes filled(int32_t value) {
    return (lanes){_mm256_set1_epi32(value), _mm256_set1_epi32(value)};
}

static inline __m256i half(lanes all, int32_t which) {
    return which ? all.high : all.low;
}

static inline lanes prepare(__m256i low, __m256i high) {
    return (lanes){low, high};
}

/* The weights' signs move to the inputs. A pair of products, at most 2 * 128 * 127, fits an int16.
 */
static inline __m256i add_half(__m256i sums, __m256i weights, __m256i inputs) {
    __m256i pairs =
        _mm256_maddubs_epi16(_mm256_abs_epi8(weights), _mm256_sign_epi8(inputs, weights));
    return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

static inline lanes add(lanes sums, lanes weights, int32_t four) {
    __m256i inputs = _mm256_set1_epi32(four);
    return (lanes){add_half(sums.low, weights.low, inputs),
                   add_half(sums.high, weights.high, inputs)};
}

#include "x86_product.h"

const oido_kernels oido_avx2_kernels = OIDO_KERNELS_WITH(x86_product);

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
