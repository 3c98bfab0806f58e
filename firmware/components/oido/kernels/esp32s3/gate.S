/* GLU and SiLU. There are more constants than registers, so they stream from a table on the stack. */
#include "common.inc"

#define TABLE 16

#define value a3
#define gate_input a4
#define gain a5
#define output a6
#define rows_left a7
#define chunks a8
#define lift a9 /* the multiplier that gives a gate 11 fraction bits */
#define shift a10
#define constant a11
#define no_shift a12

#define gate0 q0 /* then all ones where the gate is positive */
#define gate1 q1
#define x0 q2
#define x1 q3
#define p0 q4
#define p1 q5
#define c q6
#define d q7

.macro append source
    broadcast q0, \source
    ee.vst.128.ip q0, constant, 16
.endm

/* p = p * x + `coefficient`, while the next coefficient loads. */
.macro horner first0, first1, coefficient, next
    ee.vmul.s16 p0, \first0, x0
    ee.vmul.s16 p1, \first1, x1
    ee.vadds.s16.ld.incp \next, constant, p0, p0, \coefficient
    ee.vadds.s16 p1, p1, \coefficient
.endm

kernel gate, TABLE + 8 * 16
    addi constant, a1, TABLE
    l32i a13, a2, GATING_gate_bits
    l32i shift, a2, GATING_shift
    movi a14, -OIDO_SIGMOID_REACH
    ssl a13
    sll a14, a14
    append a14
    movi lift, 1 << MAX_GATE_BITS
    ssr a13
    srl lift, lift
    .irp coefficient, OIDO_SIGMOID_4, OIDO_SIGMOID_3, OIDO_SIGMOID_2, OIDO_SIGMOID_1, OIDO_SIGMOID_0
    movi a14, \coefficient
    append a14
    .endr
    movi a13, 15
    movi a14, 1
    min a13, a13, shift
    ssl a13
    sll a14, a14
    srli a14, a14, 1
    append a14
    ee.zero.q d
    ee.vst.128.ip d, constant, 0

    ssai OIDO_SIGMOID_SHIFT
    addi constant, a1, TABLE
    movi no_shift, 0
    l32i gate_input, a2, GATING_gates
    l32i chunks, a2, GATING_width
    l32i value, a2, GATING_values
    l32i output, a2, GATING_outputs
    l32i rows_left, a2, GATING_rows
    srli chunks, chunks, 4
    ee.vld.128.ip gate0, gate_input, 16
    ee.vld.128.ip gate1, gate_input, 16

.Lrow:
    l32i gain, a2, GATING_gains
    loop chunks, .Lrow_done
    /* x = -|gate|, within the curve's reach; `d` is zero */
    ee.vsubs.s16.ld.incp c, constant, x0, d, gate0
    ee.vsubs.s16 x1, d, gate1
    ee.vmin.s16 x0, x0, gate0
    ee.vmin.s16 x1, x1, gate1
    ee.vcmp.gt.s16 gate0, gate0, d
    ee.vcmp.gt.s16 gate1, gate1, d
    ee.vmax.s16.ld.incp d, constant, x0, x0, c
    ee.vmax.s16.ld.incp c, constant, x1, x1, c
    ee.vrelu.s16 x0, lift, no_shift
    ee.vrelu.s16 x1, lift, no_shift

    horner d, d, c, d
    horner p0, p1, d, c
    horner p0, p1, c, d
    ee.vmul.s16.ld.incp x0, gain, p0, p0, x0
    ee.vmul.s16.ld.incp x1, gain, p1, p1, x1
    ee.vadds.s16 p0, p0, d
    ee.vadds.s16 p1, p1, d
    ee.vmul.s16.ld.incp c, value, p0, p0, p0
    ee.vmul.s16.ld.incp d, value, p1, p1, p1
    ee.vmul.s16 p0, p0, p0
    ee.vmul.s16 p1, p1, p1

    /* Out of 65536, sigmoid(x) is the complement of sigmoid(-x). */
    ee.xorq p0, p0, gate0
    ee.xorq p1, p1, gate1
    ee.vmul.u16.ld.incp gate0, gate_input, p0, p0, x0
    ee.ldqa.s16.128.ip constant, 0
    ee.vmulas.s16.qacc p0, c
    ee.vmul.u16.ld.incp gate1, gate_input, p1, p1, x1
    ee.srcmb.s16.qacc p0, shift, 0
    ee.ldqa.s16.128.ip constant, 16
    ee.vmulas.s16.qacc.ld.ip d, constant, -7 * 16, p1, d
    ee.vst.128.ip p0, output, 16
    ee.srcmb.s16.qacc p1, shift, 0
    ee.vst.128.ip p1, output, 16
.Lrow_done:
    addi rows_left, rows_left, -1
    bnez rows_left, .Lrow
end_kernel gate
