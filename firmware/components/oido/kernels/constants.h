/* Numbers that are part of the kernels' arithmetic, for C and for assembly. */
#ifndef OIDO_KERNEL_CONSTANTS_H
#define OIDO_KERNEL_CONSTANTS_H

/* Both curves are the fourth power of a polynomial in x / 4, for -REACH <= x <= 0. The
 * coefficients, by power, are minimax fits that end in a zero. */

/* 2 * sigmoid(x), with products that shift by 13 and coefficients out of 2^13.5. SiLU's error is at
 * most 0.003. */
#define OIDO_SIGMOID_SHIFT 13
#define OIDO_SIGMOID_REACH 9
#define OIDO_SIGMOID_4 (-1095)
#define OIDO_SIGMOID_3 (-4404)
#define OIDO_SIGMOID_2 (-3920)
#define OIDO_SIGMOID_1 5956
#define OIDO_SIGMOID_0 11585

/* exp(x), within 0.005, of scores with 7 fraction bits. Coefficients are out of 2^15. */
#define OIDO_EXP_BITS 7
#define OIDO_EXP_REACH 10
#define OIDO_EXP_3 2270
#define OIDO_EXP_2 13527
#define OIDO_EXP_1 32052
#define OIDO_EXP_0 32767

/* Added, out of 256, to attention weights before they are cut to 7 bits. Plain rounding would drop
 * the long tail of small weights; with this, 16 neighbouring keys keep their share on average. */
#define OIDO_DITHER 8, 136, 72, 200, 40, 168, 104, 232, 24, 152, 88, 216, 56, 184, 120, 248

#endif
