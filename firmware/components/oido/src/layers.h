/* The operations that the modules are made of, on rows of frames. docs/arithmetic.md explains the
 * three kinds of row: int16 at a scale that the image fixes, oido_quantized and oido_sums. */
#ifndef OIDO_LAYERS_H
#define OIDO_LAYERS_H

#include "image.h"
#include "memory.h"
#include "weights.h"

/* What every layer needs. */
typedef struct {
    oido_shape shape;
    oido_config config;
    const oido_kernels *kernels;
    oido_memory memory;
    oido_weights weights;
    void *row; /* scratch for one normed row, or one unpacked group of weights */
    oido_stage stage;
} oido_runtime;

typedef struct {
    oido_factor step; /* an int8 unit, in units of the row that this one came from */
    int32_t squares;  /* of the int8 values */
} oido_row_scale;

/* The input of a product: int8 rows, each with its own scale. */
typedef struct {
    int8_t *values;               /* (rows, width) */
    oido_row_scale *scales;       /* (rows) */
    oido_multiplier *multipliers; /* (rows): scratch for the products that read these rows */
    int32_t rows, width;
    bool rectified; /* what is quantized into these is never negative, which saves a search */
} oido_quantized;

/* A row of sums stands for its values times 2^exponent. */
typedef struct {
    int16_t exponent;
    int16_t bound; /* no value's magnitude is greater */
} oido_level;

/* Rows that products add to. A row's exponent rises before any addition could saturate it. */
typedef struct {
    int16_t *values;    /* (rows, width) */
    oido_level *levels; /* (rows) */
    int32_t rows, width;
} oido_sums;

#define OIDO_SCALE_BYTES ((int32_t)(sizeof(oido_row_scale) + sizeof(oido_multiplier)))

void oido_enter(oido_runtime *runtime, oido_stage stage);

/* Buffers in internal RAM. A row of the first takes width + OIDO_SCALE_BYTES. The second gives
 * int16 rows of up to `width`, and in `narrowed` the place that they can be quantized into, one row
 * behind; a row takes 2 * width + OIDO_SCALE_BYTES. */
oido_quantized oido_take_quantized(oido_runtime *runtime, int32_t rows, int32_t width);
int16_t *oido_take_wide(oido_runtime *runtime, int32_t rows, int32_t width,
                        oido_quantized *narrowed);

static inline oido_sums oido_sums_part(const oido_sums *sums, int32_t first, int32_t most) {
    return (oido_sums){sums->values + first * sums->width, sums->levels + first,
                       oido_min(most, sums->rows - first), sums->width};
}

static inline oido_multiplier oido_multiplier_of(oido_factor factor) {
    return (oido_multiplier){(int16_t)factor.mantissa, (int16_t)oido_clamp(factor.shift, 0, 31)};
}

/* The right shift that a tensor's scale stands for, where that is a power of two. */
static inline int32_t oido_power_of(oido_factor scale) {
    return oido_clamp(scale.shift - 14, 0, 31);
}

/* Fills `to` from int16 rows that start `stride` values apart. No row's sum of squares will pass
 * `most_squares`, which is what keeps the product's lanes from saturating. */
void oido_quantize_within(const oido_runtime *runtime, const oido_quantized *to,
                          const int16_t *from, int32_t stride, int32_t most_squares);

/* The same, for rows that will meet a matrix of the image. */
static inline void oido_quantize(const oido_runtime *runtime, const oido_quantized *to,
                                 const int16_t *from, int32_t stride) {
    oido_quantize_within(runtime, to, from, stride, OIDO_NORM_LIMIT * OIDO_NORM_LIMIT);
}

void oido_quantize_sums(const oido_runtime *runtime, const oido_quantized *to,
                        const oido_sums *from);

/* LayerNorm: into `to`, whose rows it sets, or in place. */
void oido_norm(oido_runtime *runtime, const oido_tensor *norm, oido_quantized *to,
               const oido_sums *from);
void oido_norm_in_place(oido_runtime *runtime, const oido_tensor *norm, const oido_sums *sums);

/* Sets the inputs' multipliers for a product with a tensor of this scale. */
void oido_scale_inputs(const oido_quantized *inputs, oido_factor scale);

/* The product of `inputs` and a matrix, from its row `first_row` to its end, plus its bias. */
oido_product oido_matrix_product(const oido_runtime *runtime, const oido_tensor *matrix,
                                 int32_t first_row, const oido_quantized *inputs, int16_t *outputs);

/* outputs (rows, matrix rows) = inputs . matrix + bias */
void oido_linear(oido_runtime *runtime, const oido_tensor *matrix, const oido_quantized *inputs,
                 int16_t *outputs);

/* outputs = values * sigmoid(gates), each (rows, the gate's columns) */
void oido_gate(const oido_runtime *runtime, const oido_tensor *gate, int32_t rows,
               const int16_t *values, const int16_t *gates, int16_t *outputs);

void oido_clear(const oido_runtime *runtime, const oido_sums *sums);

/* sums += inputs . matrix */
void oido_accumulate(oido_runtime *runtime, const oido_tensor *matrix, const oido_quantized *inputs,
                     const oido_sums *sums);

/* sums += bias */
void oido_add_bias(const oido_runtime *runtime, const oido_tensor *bias, const oido_sums *sums);

#endif
