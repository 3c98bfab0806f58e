/* The int8 product, where nearly all the time goes: 16 multiply-accumulates an instruction. */
#include "common.inc"

/* Locals: QACC's 40 bytes and two constant vectors, from the first multiple of 32 on the stack; then
 * what changes with the group. */
#define SAVED_QACC 0
#define ONES 48
#define EIGHTS 64
#define ARGUMENT 96
#define GROUPS_LEFT 100
#define GAINS 104
#define ADDENDS 108
#define OUTPUTS 112

/* Registers are short, so two serve as shift counts too: srcmb.s8 reads only the low 5 bits. */
#define shift a2
#define group_weights a3
#define input a4
#define multiplier a5
#define addend a6
#define output a7
#define weight a8
#define chunks a9
#define rewind a10
#define addend_skip a11
#define output_skip a12
#define eight_bits a13
#define rows_left a14 /* 32 * (rows - 1) + 4: a shift of 4 */
#define scratch a15   /* between rows, a multiple of 32: a shift of 0 */

#define inputs q0
#define even q1 /* weights of even terms; then scales, then addends, of the first 8 outputs */
#define odd q2
#define high q3
#define low q4
#define minus_128 q5
#define first_gains q6
#define second_gains q7

.macro fill_bytes offset, byte
    movi a8, \byte
    s8i a8, a1, 0
    ee.vldbc.8 q5, a1
    .if \offset
    st.qr q5, scratch, \offset - EIGHTS
    .endif
.endm

kernel product, 128
    ssai 15
    addi scratch, a1, EIGHTS + 16
    srli scratch, scratch, 5
    slli scratch, scratch, 5
    fill_bytes ONES, 1
    fill_bytes EIGHTS, 8
    fill_bytes 0, -128
    s32i a2, a1, ARGUMENT
    l32i a8, a2, PRODUCT_groups
    l32i a9, a2, PRODUCT_gains
    l32i a10, a2, PRODUCT_addends
    l32i a11, a2, PRODUCT_outputs
    s32i a8, a1, GROUPS_LEFT
    s32i a9, a1, GAINS
    s32i a10, a1, ADDENDS
    s32i a11, a1, OUTPUTS

    l32i group_weights, a2, PRODUCT_weights
    l32i chunks, a2, PRODUCT_terms
    l32i addend_skip, a2, PRODUCT_addend_stride
    l32i output_skip, a2, PRODUCT_output_stride
    addi rewind, chunks, 1
    slli rewind, rewind, 4
    neg rewind, rewind
    addi addend_skip, addend_skip, -16
    addi output_skip, output_skip, -16
    srli chunks, chunks, 4
    movi eight_bits, 8

.Lgroup:
    l32i a8, a1, GAINS
    l32i input, a2, PRODUCT_inputs
    l32i multiplier, a2, PRODUCT_multipliers
    l32i rows_left, a2, PRODUCT_rows
    l32i addend, a1, ADDENDS
    l32i output, a1, OUTPUTS
    ld.qr first_gains, a8, 0
    ld.qr second_gains, a8, 16
    ee.vld.128.ip inputs, input, 16
    slli rows_left, rows_left, 5
    addi rows_left, rows_left, 4 - 32
    mov weight, group_weights
    ee.vld.128.ip even, weight, 16

.Lrow:
    ee.ldqa.s8.128.ip scratch, SAVED_QACC - EIGHTS
    loop chunks, .Lsummed
    ee.vld.128.ip odd, weight, 16
    .irp term, 0, 2, 4, 6, 8, 10, 12
    ee.vsmulas.s8.qacc.ld.incp even, weight, even, inputs, \term
    ee.vsmulas.s8.qacc.ld.incp odd, weight, odd, inputs, \term + 1
    .endr
    ee.vsmulas.s8.qacc.ld.incp even, weight, even, inputs, 14
    ee.vsmulas.s8.qacc.ld.incp inputs, input, odd, inputs, 15
.Lsummed:
    l16ui shift, multiplier, 2

    /* No instruction reads a 20-bit lane as 16 bits. So read the high bytes, restore the lanes, take
     * 256 * high + 128 from each, which leaves a signed byte, and read that. */
    ee.srcmb.s8.qacc high, rows_left, 0
    ee.st.qacc_l.l.128.ip scratch, 16
    ee.st.qacc_h.l.128.ip scratch, 16
    ee.st.qacc_l.h.32.ip scratch, 4
    ee.st.qacc_h.h.32.ip scratch, -36
    ee.srcmb.s8.qacc high, eight_bits, 0
    ee.ld.qacc_l.l.128.ip scratch, 16
    ee.vldbc.16.ip odd, multiplier, 4
    ee.ld.qacc_h.l.128.ip scratch, 16
    ee.vmul.s16 even, first_gains, odd
    ee.ld.qacc_l.h.32.ip scratch, 4
    ee.vmul.s16 odd, second_gains, odd
    ee.ld.qacc_h.h.32.ip scratch, ONES - 36
    ee.vmulas.s8.qacc.ld.ip low, scratch, EIGHTS - ONES, high, minus_128
    ee.vmulas.s8.qacc high, minus_128
    ee.vmulas.s8.qacc.ld.xp low, weight, rewind, low, minus_128 /* loads only to move `weight` */
    ee.srcmb.s8.qacc low, scratch, 0
    ee.xorq low, low, minus_128
    ee.vzip.8 low, high

    /* `low` now has the first 8 sums and `high` the rest. Scale, add and store them. */
    ee.zero.qacc
    ee.vmulas.s16.qacc.ld.ip even, addend, 16, low, even
    addi rows_left, rows_left, -32
    ee.srcmb.s16.qacc low, shift, 0
    ee.zero.qacc
    ee.vmulas.s16.qacc.ld.xp odd, addend, addend_skip, high, odd
    ee.vadds.s16.ld.incp even, weight, low, low, even
    ee.srcmb.s16.qacc high, shift, 0
    ee.vadds.s16.st.incp low, output, high, high, odd
    ee.vst.128.xp high, output, output_skip
    bgez rows_left, .Lrow

    l32i a2, a1, ARGUMENT
    l32i a4, a1, GAINS
    l32i a5, a2, PRODUCT_gain_group_stride
    l32i a6, a1, ADDENDS
    l32i a7, a2, PRODUCT_addend_group_stride
    add a4, a4, a5
    add a6, a6, a7
    s32i a4, a1, GAINS
    s32i a6, a1, ADDENDS
    l32i a4, a1, OUTPUTS
    l32i a5, a2, PRODUCT_weight_group_stride
    l32i a6, a1, GROUPS_LEFT
    addi a4, a4, 32
    add group_weights, group_weights, a5
    addi a6, a6, -1
    s32i a4, a1, OUTPUTS
    s32i a6, a1, GROUPS_LEFT
    bnez a6, .Lgroup
end_kernel product
