/* Attention's own kernels: the exponentials of softmax, and the position scores of a row of keys. */
#include "common.inc"

    .section .rodata
    .align 16
exponential:
    eight 1
    eight OIDO_EXP_3
    eight OIDO_EXP_2
    eight OIDO_EXP_1
    eight OIDO_EXP_0
    eight -(OIDO_EXP_REACH*(1<<OIDO_EXP_BITS))

/* a2 values, a3 length, a4 highest. q0 and q1 hold x, which is never positive, so vprelu multiplies
 * all its lanes, with a shift of its own; q2 and q3 hold the polynomial; constants pass through q4
 * and q5. */
kernel exponentiate
    broadcast q7, a4
    movi a6, exponential
    mov a5, a2
    ee.vld.128.ip q6, a6, 16
    ld.qr q4, a6, 4 * 16
    ee.vld.128.ip q0, a5, 16
    ee.vld.128.ip q1, a5, 16
    srli a3, a3, 4
    movi a7, OIDO_EXP_BITS + 2
    ssai 15
    ee.zero.accx
    loop a3, 1f
    ee.vsubs.s16 q0, q0, q7
    ee.vsubs.s16.ld.incp q5, a6, q1, q1, q7
    ee.vmax.s16 q0, q0, q4
    ee.vmax.s16.ld.incp q4, a6, q1, q1, q4
    ee.vprelu.s16 q2, q0, q5, a7
    ee.vprelu.s16 q3, q1, q5, a7
    ee.vadds.s16.ld.incp q5, a6, q2, q2, q4
    ee.vadds.s16 q3, q3, q4
    ee.vprelu.s16 q2, q0, q2, a7
    ee.vprelu.s16 q3, q1, q3, a7
    ee.vadds.s16.ld.incp q4, a6, q2, q2, q5
    ee.vadds.s16 q3, q3, q5
    ee.vprelu.s16 q2, q0, q2, a7
    ee.vprelu.s16 q3, q1, q3, a7
    ee.vadds.s16.ld.incp q0, a5, q2, q2, q4
    ee.vadds.s16.ld.incp q1, a5, q3, q3, q4
    ee.vmul.s16 q2, q2, q2
    ee.vmul.s16 q3, q3, q3
    ee.vmul.s16 q2, q2, q2
    ee.vmul.s16.st.incp q2, a2, q3, q3, q3
    ee.vmulas.s16.accx.ld.ip q4, a6, -4 * 16, q2, q6
    ee.vmulas.s16.accx q3, q6
    ee.vst.128.ip q3, a2, 16
1:  movi a2, 0
    ee.srs.accx a2, a2, 0
end_kernel exponentiate

#define output a2
#define groups_left a3
#define table a4
#define start a5 /* the next group's first key, counted from the first near entry */
#define reach a6
#define count a7
#define entry_index a8
#define end_index a9
#define entry_address a10

/* `count` groups, each filled from the next far entry; `clamp` keeps that within `end_index`. */
.macro far_groups clamp
    loopgtz count, 1f
    \clamp entry_address, entry_index, end_index
    addx2 entry_address, entry_address, table
    ee.vldbc.16 q0, entry_address
    addi entry_index, entry_index, 1
    ee.vst.128.ip q0, output, 16
    ee.vst.128.ip q0, output, 16
1:
.endm

/* Takes `count`, which is not negative, from the groups that are left, or all of those. */
.macro take_groups
    min count, count, groups_left
    sub groups_left, groups_left, count
    slli entry_address, count, 4
    add start, start, entry_address
.endm

kernel spread
    srli groups_left, groups_left, 4
    addi table, table, 2 * FAR_ENTRIES
    add start, start, reach

    srai entry_index, start, 4
    neg count, entry_index
    movi end_index, 0
    max count, count, end_index
    take_groups
    movi end_index, -FAR_ENTRIES
    far_groups max
    beqz groups_left, .Lspread_done

    addx2 entry_index, start, table
    subx2 count, reach, start
    srai count, count, 4
    take_groups
    ee.ld.128.usar.ip q0, entry_index, 16
    loopgtz count, .Lnear_done
    ee.ld.128.usar.ip q1, entry_index, 16
    ee.ld.128.usar.ip q2, entry_index, 16
    ee.srcq.128.st.incp q0, q1, output
    ee.srcq.128.st.incp q1, q2, output
    mv.qr q0, q2
.Lnear_done:

    /* The first group that is not near starts less than 16 before the near entries' end. */
    addx4 table, reach, table
    subx2 entry_index, reach, start
    neg entry_index, entry_index
    srai entry_index, entry_index, 4
    addi entry_index, entry_index, 1
    mov count, groups_left
    movi end_index, FAR_ENTRIES - 1
    far_groups min
.Lspread_done:
end_kernel spread
