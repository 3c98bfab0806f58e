/* The two convolutions that stay in 16 bits. Their 40-bit lanes cannot fill. */
#include "common.inc"

#define column a3 /* the first tap's input for these 8 channels */
#define weight a4
#define output a5
#define rows_left a6
#define row_bytes a7
#define tap_pairs a8
#define shift a9
#define input a10
#define row_end a11

kernel depthwise
    l32i column, a2, DEPTHWISE_inputs
    l32i output, a2, DEPTHWISE_outputs
    l32i rows_left, a2, DEPTHWISE_rows
    l32i row_bytes, a2, DEPTHWISE_width
    l32i tap_pairs, a2, DEPTHWISE_taps
    l32i shift, a2, DEPTHWISE_shift
    slli row_bytes, row_bytes, 1
    srli tap_pairs, tap_pairs, 1
.Ldepthwise_row:
    l32i weight, a2, DEPTHWISE_weights
    add row_end, column, row_bytes
.Lchannels:
    mov input, column
    ee.zero.qacc
    ee.vld.128.xp q0, input, row_bytes
    ee.vld.128.ip q1, weight, 16
    ee.vld.128.xp q2, input, row_bytes
    ee.vld.128.ip q3, weight, 16
    loop tap_pairs, .Llast_tap
    ee.vmulas.s16.qacc.ld.ip q1, weight, 16, q0, q1
    ee.vld.128.xp q0, input, row_bytes
    ee.vmulas.s16.qacc.ld.ip q3, weight, 16, q2, q3
    ee.vld.128.xp q2, input, row_bytes
.Llast_tap:
    ee.vmulas.s16.qacc q0, q1
    addi column, column, 16
    ee.srcmb.s16.qacc q0, shift, 0
    ee.vadds.s16 q0, q0, q3 /* what was loaded as one more tap is the bias */
    ee.vst.128.ip q0, output, 16
    bne column, row_end, .Lchannels
    addi rows_left, rows_left, -1
    bnez rows_left, .Ldepthwise_row
end_kernel depthwise

/* Sums a patch, in q0 and q1, for the next 8 channels. Their first weights are in q2 and q3. */
.macro sum_patch
    ee.zero.qacc
    .irp term, 0, 2, 4, 6
    ee.vsmulas.s16.qacc.ld.incp q2, a8, q2, q0, \term
    ee.vsmulas.s16.qacc.ld.incp q3, a8, q3, q0, \term + 1
    .endr
    ee.vsmulas.s16.qacc.ld.incp q2, a8, q2, q1, 0
    ee.vsmulas.s16.qacc.ld.incp q3, a8, q3, q1, 1
.endm

/* a2 outputs, a3 patches, a4 weights, a5 rows, a6 channels, a7 shift */
kernel convolve_patches
    srli a6, a6, 4
    ee.zero.q q7
.Lpatch:
    mov a8, a4
    ee.vld.128.ip q0, a3, 16
    ee.vld.128.ip q1, a3, 16
    ee.vld.128.ip q2, a8, 16
    ee.vld.128.ip q3, a8, 16
    loop a6, .Lpatch_done
    sum_patch
    ee.srcmb.s16.qacc q4, a7, 0
    sum_patch
    ee.vmax.s16 q4, q4, q7
    ee.srcmb.s16.qacc q5, a7, 0
    ee.vmax.s16.st.incp q4, a2, q5, q5, q7
    ee.vst.128.ip q5, a2, 16
.Lpatch_done:
    addi a5, a5, -1
    bnez a5, .Lpatch
end_kernel convolve_patches
