/* 4-bit weights to int8. There is no table look-up, so the levels are a line with two bends. */
#include "common.inc"

    .section .rodata
    .align 16
constants:
    eight 0x0F0F
    eight 0x8080 /* with SAR at 4, times 8 */
    eight 0x3C3C /* 60 */
    eight 0x2828 /* 40 */
    eight 0xD8D8 /* -40 */

/* q1 holds 8 * n. Leaves its weights in q2. */
.macro make_levels
    ee.vsubs.s8 q1, q1, q5
    ee.vmin.s8 q2, q1, q6
    ee.vmax.s8 q2, q2, q7
    ee.vsubs.s8 q2, q1, q2
    ee.vadds.s8 q2, q2, q1
.endm

/* a2 weights, a3 packed, a4 bytes */
kernel unpack
    movi a5, constants
    ssai 4
    srli a4, a4, 4
    ee.vld.128.ip q0, a3, 16
    .irp vector, q3, q4, q5, q6, q7
    ee.vld.128.ip \vector, a5, 16
    .endr
    loop a4, 1f
    ee.andq q1, q0, q3
    ee.vmul.u8 q1, q1, q4
    ee.vsr.32 q0, q0
    make_levels
    ee.andq q1, q0, q3
    ee.vmul.u8.ld.incp q0, a3, q1, q1, q4
    ee.vst.128.ip q2, a2, 16
    make_levels
    ee.vst.128.ip q2, a2, 16
1:
end_kernel unpack
