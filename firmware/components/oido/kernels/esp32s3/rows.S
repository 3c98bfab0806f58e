/* Kernels on one row: measuring it, rescaling it, and narrowing it to int8. */
#include "common.inc"

    .section .rodata
    .align 16
ones:
    eight 1
halves:
    eight 128
dither:
    .short OIDO_DITHER
byte_ones:
    eight 0x0101

/* Loads the first 16 values at `pointer` into q0 and q1, and makes `length` a count of such chunks. */
.macro start_row pointer, length
    ee.vld.128.ip q0, \pointer, 16
    ee.vld.128.ip q1, \pointer, 16
    srli \length, \length, 4
.endm

/* a2 = the greatest lane of q2 and q3 */
.macro greatest_lane
    ee.vmax.s16 q2, q2, q3
    .rept 3
    ee.vunzip.16 q2, q3
    ee.vmax.s16 q2, q2, q3
    .endr
    ee.movi.32.a q2, a2, 0
    sext a2, a2, 15
.endm

/* a2 values, a3 length */
kernel highest
    start_row a2, a3
    mv.qr q2, q0
    mv.qr q3, q1
    loop a3, 1f
    ee.vmax.s16.ld.incp q0, a2, q2, q2, q0
    ee.vmax.s16.ld.incp q1, a2, q3, q3, q1
1:  greatest_lane
end_kernel highest

/* a2 values, a3 length */
kernel peak
    start_row a2, a3
    ee.zero.q q2
    ee.zero.q q3
    loop a3, 1f
    ee.vmin.s16 q3, q3, q0
    ee.vmax.s16.ld.incp q0, a2, q2, q2, q0
    ee.vmin.s16 q3, q3, q1
    ee.vmax.s16.ld.incp q1, a2, q2, q2, q1
1:  ee.zero.q q4
    ee.vsubs.s16 q3, q4, q3
    greatest_lane
end_kernel peak

/* a2 values, a3 length, a4 moments */
kernel moments
    mov a5, a2
    start_row a5, a3
    ee.zero.accx
    loop a3, 1f
    ee.vmulas.s16.accx.ld.ip q0, a5, 16, q0, q0
    ee.vmulas.s16.accx.ld.ip q1, a5, 16, q1, q1
1:  movi a6, ones
    rur.accx_0 a7
    rur.accx_1 a8
    extui a8, a8, 0, 8
    s32i a7, a4, MOMENTS_squares
    s32i a8, a4, MOMENTS_squares + 4
    ld.qr q2, a6, 0
    ee.vld.128.ip q0, a2, 16
    ee.vld.128.ip q1, a2, 16
    ee.zero.accx
    loop a3, 2f
    ee.vmulas.s16.accx.ld.ip q0, a2, 16, q0, q2
    ee.vmulas.s16.accx.ld.ip q1, a2, 16, q1, q2
2:  movi a6, 0
    ee.srs.accx a6, a6, 0
    s32i a6, a4, MOMENTS_sum
end_kernel moments

/* a2 outputs, a3 values, a4 affine, a5 length, a6 mean, a7 multiplier */
kernel normalize
    broadcast q6, a6
    ee.vldbc.16 q7, a7
    l16ui a7, a7, 2
    start_row a3, a5
    ssai 15
    loop a5, 1f
    ee.vsubs.s16.ld.incp q0, a3, q2, q0, q6
    ee.zero.qacc
    ee.vmulas.s16.qacc.ld.ip q4, a4, 16, q2, q7
    ee.vsubs.s16.ld.incp q1, a3, q3, q1, q6
    ee.srcmb.s16.qacc q2, a7, 0
    ee.zero.qacc
    ee.vmul.s16.ld.incp q4, a4, q2, q2, q4
    ee.vmulas.s16.qacc.ld.ip q5, a4, 16, q3, q7
    ee.vadds.s16 q2, q2, q4
    ee.srcmb.s16.qacc q3, a7, 0
    ee.vmul.s16.ld.incp q5, a4, q3, q3, q5
    ee.vst.128.ip q2, a2, 16
    ee.vadds.s16 q3, q3, q5
    ee.vst.128.ip q3, a2, 16
1:
end_kernel normalize

/* a2 values, a3 addends, a4 length, a5 mantissa, a6 shift */
kernel add_scaled
    broadcast q7, a5
    ssr a6
    mov a5, a2
    start_row a3, a4
    loop a4, 1f
    ee.vmul.s16.ld.incp q4, a5, q2, q0, q7
    ee.vmul.s16.ld.incp q5, a5, q3, q1, q7
    ee.vadds.s16.ld.incp q0, a3, q2, q2, q4
    ee.vadds.s16.ld.incp q1, a3, q3, q3, q5
    ee.vst.128.ip q2, a2, 16
    ee.vst.128.ip q3, a2, 16
1:
end_kernel add_scaled

/* a2 values, a3 length, a4 offset */
kernel rectify
    broadcast q6, a4
    ee.zero.q q7
    mov a5, a2
    start_row a5, a3
    loop a3, 1f
    ee.vadds.s16.ld.incp q0, a5, q2, q0, q6
    ee.vadds.s16.ld.incp q1, a5, q3, q1, q6
    ee.vmax.s16 q2, q2, q7
    ee.vmax.s16.st.incp q2, a2, q3, q3, q7
    ee.vst.128.ip q3, a2, 16
1:
end_kernel rectify

/* a2 outputs, a3 values, a4 length, a5 mantissa, a6 shift. Each store rides on the next chunk's add. */
kernel narrow
    movi a7, halves
    ssr a6
    broadcast q7, a5
    ld.qr q6, a7, 0
    start_row a3, a4
    ee.vmul.s16.ld.incp q0, a3, q2, q0, q7
    ee.vmul.s16.ld.incp q1, a3, q4, q1, q7
    ee.vadds.s16 q2, q2, q6
    ee.vadds.s16 q3, q4, q6
    ee.zero.accx
    addi a4, a4, -1
    loopnez a4, 1f
    ee.vunzip.8 q2, q3
    ee.vmul.s16.ld.incp q0, a3, q2, q0, q7
    ee.vmul.s16.ld.incp q1, a3, q4, q1, q7
    ee.vmulas.s8.accx q3, q3
    ee.vadds.s16 q2, q2, q6
    ee.vadds.s16.st.incp q3, a2, q3, q4, q6
1:  ee.vunzip.8 q2, q3
    ee.vmulas.s8.accx q3, q3
    ee.vst.128.ip q3, a2, 0
    movi a2, 0
    ee.srs.accx a2, a2, 0
end_kernel narrow

/* a2 outputs, a3 values, a4 length, a5 mantissa */
kernel narrow_weights
    movi a7, dither
    ssai 15
    broadcast q7, a5
    ld.qr q4, a7, 0
    ld.qr q5, a7, 16
    ld.qr q6, a7, 32 /* byte_ones: GNU as takes no difference of labels here */
    start_row a3, a4
    ee.zero.accx
    loop a4, 1f
    ee.vmul.s16.ld.incp q0, a3, q2, q0, q7
    ee.vmul.s16.ld.incp q1, a3, q3, q1, q7
    ee.vadds.s16 q2, q2, q4
    ee.vadds.s16 q3, q3, q5
    ee.vunzip.8 q2, q3
    ee.vmulas.s8.accx q3, q6
    ee.vst.128.ip q3, a2, 16
1:  movi a2, 0
    ee.srs.accx a2, a2, 0
end_kernel narrow_weights

/* a2 outputs, a3 stride, a4 values, a5 length */
kernel high_bytes
    srli a5, a5, 4
    loop a5, 1f
    ee.vld.128.ip q0, a4, 16
    ee.vld.128.ip q1, a4, 16
    ee.vunzip.8 q0, q1
    ee.vst.128.xp q1, a2, a3
1:
end_kernel high_bytes
