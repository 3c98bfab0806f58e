/* One frame's mel energies, in scalar floating point with PIE's wide loads and stores. A float result
 * takes four cycles, so independent operations are interleaved. */
#include "common.inc"

#define scratch a2
#define samples a3
#define spectrum a4
#define mels a5
#define from a6
#define to a7

#define QUARTER 512 /* bytes of a buffer of 256 complex numbers */
#define SECOND SCRATCH_second

/* Leaves the four-point transform of `from` in f6 f7, f4 f5, f8 f9 and f0 f1, and stores the first.
 * a8 and a9 step `from`; a10 and a11 step `to`. */
.macro transform_four
    ee.ldf.64.xp f1, f0, from, a8
    ee.ldf.64.xp f3, f2, from, a8
    ee.ldf.64.xp f5, f4, from, a8
    ee.ldf.64.xp f7, f6, from, a9
    add.s f8, f0, f4
    add.s f9, f1, f5
    sub.s f0, f0, f4
    sub.s f1, f1, f5
    add.s f4, f2, f6
    add.s f5, f3, f7
    sub.s f3, f3, f7
    sub.s f2, f6, f2
    add.s f6, f8, f4
    add.s f7, f9, f5
    sub.s f8, f8, f4
    sub.s f9, f9, f5
    add.s f4, f0, f3
    add.s f5, f1, f2
    sub.s f0, f0, f3
    sub.s f1, f1, f2
    ee.stf.64.xp f7, f6, to, a10
.endm

/* The four products of a complex multiplication, in place and in two spare registers. */
.macro cross real, imaginary, turn_real, turn_imaginary, spare0, spare1
    mul.s \spare0, \imaginary, \turn_imaginary
    mul.s \spare1, \real, \turn_imaginary
    mul.s \real, \real, \turn_real
    mul.s \imaginary, \imaginary, \turn_real
.endm

.macro join real, imaginary, spare0, spare1
    sub.s \real, \real, \spare0
    add.s \imaginary, \spare1, \imaginary
.endm

.macro start_pass source, target, stride
    addmi from, scratch, \source
    addmi to, scratch, \target
    movi a10, 8 * \stride
    movi a11, 8 - 24 * \stride
.endm

.macro turned_butterfly
    transform_four
    cross f8, f9, f12, f13, f2, f3
    cross f4, f5, f10, f11, f6, f7
    join f8, f9, f2, f3
    cross f0, f1, f14, f15, f2, f3
    join f4, f5, f6, f7
    join f0, f1, f2, f3
    ee.stf.64.xp f5, f4, to, a10
    ee.stf.64.xp f9, f8, to, a10
    ee.stf.64.xp f1, f0, to, a11
.endm

/* a12, a13 and a14 walk the twiddles at one, two and three times the pace. */
.macro next_twiddles stride
    ee.ldf.64.ip f11, f10, a12, 16 * \stride
    ee.ldf.64.ip f13, f12, a13, 32 * \stride
    ee.ldf.64.ip f15, f14, a14, 48 * \stride
.endm

.macro turned_pass source, target, stride
    start_pass \source, \target, \stride
    movi a12, SPECTRUM_twiddles
    add a12, a12, spectrum
    mov a13, a12
    mov a14, a12
    movi a15, 64 / \stride
    .if \stride == 1
    movi a11, 8
    loop a15, 1f
    next_twiddles \stride
    turned_butterfly
1:
    .else
    movi samples, \stride
2:  next_twiddles \stride
    loop samples, 1f
    turned_butterfly
1:  addx2 to, a10, to
    add to, to, a10
    addi a15, a15, -1
    bnez a15, 2b
    .endif
.endm

kernel mel_energies
    mov from, spectrum
    mov to, scratch
    movi a8, 400 / 8
    loop a8, .Lwindowed
    ee.ldf.128.ip f3, f2, f1, f0, samples, 16
    ee.ldf.128.ip f11, f10, f9, f8, from, 16
    ee.ldf.128.ip f7, f6, f5, f4, samples, 16
    ee.ldf.128.ip f15, f14, f13, f12, from, 16
    mul.s f0, f0, f8
    mul.s f1, f1, f9
    mul.s f2, f2, f10
    mul.s f3, f3, f11
    mul.s f4, f4, f12
    mul.s f5, f5, f13
    mul.s f6, f6, f14
    mul.s f7, f7, f15
    ee.stf.128.ip f3, f2, f1, f0, to, 16
    ee.stf.128.ip f7, f6, f5, f4, to, 16
.Lwindowed:
    ee.zero.q q0
    movi a8, (512 - 400) / 4
    loop a8, .Lpadded
    ee.vst.128.ip q0, to, 16
.Lpadded:

    movi a8, QUARTER
    movi a9, 8 - 3 * QUARTER
    turned_pass 0, SECOND, 1
    turned_pass SECOND, 0, 4
    turned_pass 0, SECOND, 16
    start_pass SECOND, 0, 64
    movi a15, 64
    loop a15, .Ltransformed
    transform_four
    ee.stf.64.xp f5, f4, to, a10
    ee.stf.64.xp f9, f8, to, a10
    ee.stf.64.xp f1, f0, to, a11
.Ltransformed:

    /* Bins from both ends at once. Bin 256 mirrors bin 0, so each pass loads the next one's mirror. */
    mov from, scratch
    addmi a8, scratch, SECOND
    addi a8, a8, -8
    addmi to, scratch, SCRATCH_power
    addmi a9, to, 1024
    movi a12, SPECTRUM_twiddles
    add a12, a12, spectrum
    movi a10, 0
    s32i a10, a9, 4
    lsi f2, from, 0
    lsi f3, from, 4
    movi a15, 129
    loop a15, .Lpowered
    ee.ldf.64.ip f1, f0, from, 8
    ee.ldf.64.ip f11, f10, a12, 8
    sub.s f7, f2, f0
    add.s f6, f1, f3
    add.s f4, f0, f2
    sub.s f5, f1, f3
    ee.ldf.64.ip f3, f2, a8, -8
    cross f6, f7, f10, f11, f8, f9
    join f6, f7, f8, f9
    add.s f8, f4, f6
    sub.s f12, f4, f6
    add.s f9, f5, f7
    sub.s f13, f5, f7
    mul.s f8, f8, f8
    mul.s f12, f12, f12
    mul.s f9, f9, f9
    mul.s f13, f13, f13
    add.s f8, f8, f9
    add.s f12, f12, f13
    addi a9, a9, -4
    ssip f8, to, 4
    ssi f12, a9, 4
.Lpowered:

    /* a8 filters, a9 weights, a10 the powers, f14 the guard, f15 zero */
    movi a8, SPECTRUM_log_guard
    add a8, a8, spectrum
    lsi f14, a8, 0
    wfr f15, a10
    addi a8, a8, SPECTRUM_END - SPECTRUM_log_guard
    addx4 a9, mels, a8
    addmi a10, scratch, SCRATCH_power
    mov to, scratch
.Lfilter:
    l16ui from, a8, 0
    l16ui a11, a8, 2
    mov.s f0, f14
    mov.s f1, f15
    addx8 from, from, a10
    loopnez a11, .Lfiltered
    ee.ldf.64.ip f3, f2, from, 8
    ee.ldf.64.ip f5, f4, a9, 8
    mul.s f2, f2, f4
    mul.s f3, f3, f5
    add.s f0, f0, f2
    add.s f1, f1, f3
.Lfiltered:
    addi a8, a8, 4
    addi mels, mels, -1
    add.s f0, f0, f1
    ssip f0, to, 4
    bnez mels, .Lfilter
end_kernel mel_energies
