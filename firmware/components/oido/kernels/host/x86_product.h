/* The product kernel for x86, which multiplies four neighbouring bytes at once and so needs each
 * group of weights transposed. The including file defines `lanes`, 16 of int32, and:
 *     ROWS                      rows at a time
 *     start(inputs, terms)      what a row's sums begin at
 *     filled(value), half(lanes, which)
 *     prepare(low, high)        four weights for each output, as `add` wants them
 *     add(sums, weights, four)  adds their products with four inputs */
#include <string.h>

#define MOST_TERMS 1536 /* OIDO_MAX_FRAMES, or three steps of OIDO_MAX_WIDTH channels */
#define ROW_BLOCK 96    /* rows that share one transposition */

static inline lanes transposed(const int8_t *weights) {
    const __m128i *terms = (const __m128i *)weights;
    __m128i low_01 = _mm_unpacklo_epi8(terms[0], terms[1]),
            high_01 = _mm_unpackhi_epi8(terms[0], terms[1]);
    __m128i low_23 = _mm_unpacklo_epi8(terms[2], terms[3]),
            high_23 = _mm_unpackhi_epi8(terms[2], terms[3]);
    return prepare(
        _mm256_set_m128i(_mm_unpackhi_epi16(low_01, low_23), _mm_unpacklo_epi16(low_01, low_23)),
        _mm256_set_m128i(_mm_unpackhi_epi16(high_01, high_23),
                         _mm_unpacklo_epi16(high_01, high_23)));
}

static inline __m256i scaled(__m256i sums, __m256i gains, oido_multiplier by) {
    __m256i scales =
        _mm256_srai_epi32(_mm256_madd_epi16(gains, _mm256_set1_epi32(by.mantissa)), 15);
    __m256i products = _mm256_madd_epi16(_mm256_srai_epi32(sums, OIDO_LANE_SHIFT), scales);
    return _mm256_srav_epi32(products, _mm256_set1_epi32(by.shift));
}

static inline void finish(const oido_product *p, int32_t row, int32_t group, lanes sums) {
    const __m128i *gains = OFFSET(const __m128i, p->gains, group * p->gain_group_stride);
    __m256i low = scaled(half(sums, 0), _mm256_cvtepu16_epi32(gains[0]), p->multipliers[row]);
    __m256i high = scaled(half(sums, 1), _mm256_cvtepu16_epi32(gains[1]), p->multipliers[row]);
    __m256i values = _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high), 0xD8);
    __m256i addends = _mm256_loadu_si256(
        OFFSET(const __m256i, p->addends, row * p->addend_stride + group * p->addend_group_stride));
    _mm256_storeu_si256(OFFSET(__m256i, p->outputs, row * p->output_stride) + group,
                        _mm256_adds_epi16(values, addends));
}

static inline void multiply_rows(const oido_product *p, int32_t group, const lanes *weights,
                                 const int32_t *starts, int32_t first, int32_t count) {
    const int8_t *inputs[ROWS];
    lanes sums[ROWS];
    for (int32_t i = 0; i < ROWS; i++) { /* a short block repeats its last row */
        inputs[i] = p->inputs + (first + oido_min(i, count - 1)) * p->terms;
        sums[i] = filled(starts[oido_min(i, count - 1)]);
    }
    for (int32_t quad = 0; quad < p->terms / 4; quad++) {
#pragma GCC unroll 16
        for (int32_t i = 0; i < ROWS; i++) {
            int32_t four;
            memcpy(&four, inputs[i] + 4 * quad, sizeof four);
            sums[i] = add(sums[i], weights[quad], four);
        }
    }
#pragma GCC unroll 16
    for (int32_t i = 0; i < ROWS; i++)
        if (i < count)
            finish(p, first + i, group, sums[i]);
}

static void x86_product(const oido_product *product) {
    const oido_product p = *product;
    lanes weights[MOST_TERMS / 4];
    int32_t starts[ROW_BLOCK];
    for (int32_t block = 0; block < p.rows; block += ROW_BLOCK) {
        const int32_t rows = oido_min(ROW_BLOCK, p.rows - block);
        for (int32_t row = 0; row < rows; row++)
            starts[row] = LANE_HALF + start(p.inputs + (block + row) * p.terms, p.terms);
        for (int32_t group = 0; group < p.groups; group++) {
            for (int32_t quad = 0; quad < p.terms / 4; quad++)
                weights[quad] =
                    transposed(p.weights + group * p.weight_group_stride + quad * 4 * OIDO_LANES);
            for (int32_t row = 0; row < rows; row += ROWS)
                multiply_rows(&p, group, weights, starts + row, block + row,
                              oido_min(ROWS, rows - row));
        }
    }
}
