/* memcpy and memset, in place of the chip's ROM. Aligned data moves 16 bytes a pass in 32-bit
 * words, at about the rate measured for the ROM's memcpy. */
    .text

/* a2: destination, a3: source, a4: bytes */
    .align  4
    .global memcpy
    .type   memcpy, @function
memcpy:
    entry   a1, 16
    mov.n   a5, a2
    or      a6, a2, a3
    extui   a6, a6, 0, 2
    bnez    a6, .Lcopy_bytes
    srli    a6, a4, 4
    loopnez a6, 1f
    l32i.n  a6, a3, 0
    l32i.n  a7, a3, 4
    s32i.n  a6, a5, 0
    l32i.n  a6, a3, 8
    s32i.n  a7, a5, 4
    l32i.n  a7, a3, 12
    s32i.n  a6, a5, 8
    s32i.n  a7, a5, 12
    addi    a3, a3, 16
    addi    a5, a5, 16
1:  extui   a4, a4, 0, 4
.Lcopy_bytes:
    loopnez a4, 1f
    l8ui    a6, a3, 0
    addi.n  a3, a3, 1
    s8i     a6, a5, 0
    addi.n  a5, a5, 1
1:  retw.n
    .size   memcpy, . - memcpy

/* a2: destination, a3: byte, a4: bytes */
    .align  4
    .global memset
    .type   memset, @function
memset:
    entry   a1, 16
    mov.n   a5, a2
    extui   a6, a2, 0, 2
    bnez    a6, .Lset_bytes
    extui   a3, a3, 0, 8
    slli    a6, a3, 8
    or      a3, a3, a6
    slli    a6, a3, 16
    or      a3, a3, a6
    srli    a6, a4, 4
    loopnez a6, 1f
    .irp    offset, 0, 4, 8, 12
    s32i.n  a3, a5, \offset
    .endr
    addi    a5, a5, 16
1:  extui   a4, a4, 0, 4
.Lset_bytes:
    loopnez a4, 1f
    s8i     a3, a5, 0
    addi.n  a5, a5, 1
1:  retw.n
    .size   memset, . - memset
