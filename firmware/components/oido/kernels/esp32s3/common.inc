/* Shared by the kernels, whose contracts are in kernels.h.
 *
 * They follow the windowed ABI, call nothing, and change SAR and all PIE state. A loaded or multiplied
 * vector is ready two instructions later, so most loops work on two vectors in turn, and load the
 * next pass's inputs on the way. Nothing relies on a behaviour that the sources dispute: no multiply
 * overflows, SAR stays below 32, and no multiplier of vrelu or vprelu is negative. */
#include "../constants.h"
#include "layout.h"

/* The first `locals` bytes at a1, at least 16, are the kernel's own. The ABI aligns a1 to 16; clang
 * 22 does not for a call with more than six words of arguments, so the engine makes none that leads
 * to a kernel. The simulator would refuse it. */
.macro kernel name, locals=16
    .text
    .align 4
    .global oido_pie_\name
    .type oido_pie_\name, @function
oido_pie_\name:
    entry a1, \locals + 16
.endm

.macro end_kernel name
    retw
    .size oido_pie_\name, . - oido_pie_\name
.endm

/* Copies the low 16 bits of `source` to every lane. */
.macro broadcast vector, source
    s16i \source, a1, 0
    ee.vldbc.16 \vector, a1
.endm

/* A constant vector of one 16-bit value. */
.macro eight value
    .rept 8
    .short \value
    .endr
.endm
