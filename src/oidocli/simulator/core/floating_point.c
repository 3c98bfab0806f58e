/* The single-precision floating-point unit, rounding to nearest. */
#include "access.h"

#include <math.h>

#define X (cpu->r.f[op->x])
#define Y (cpu->r.f[op->y])
#define KEPT (cpu->r.f[op->d])
#define CONDITION ((int32_t)cpu->a[op->y])

/* Goes before the other steps of an instruction that reads a float register. */
STEP(await_floats) {
    (void)op;
    uint32_t reads = cpu->current->reads >> SIM_BIT_F & 0xFFFF;
    for (const uint64_t *ready = cpu->r.float_ready; reads; reads >>= 1, ready++)
        if (reads & 1 && *ready > pipeline_clock(cpu))
            cpu->total.pipeline_stall += *ready - pipeline_clock(cpu);
}

static uint32_t to_signed(double whole) {
    return isnan(whole) || whole > INT32_MAX ? INT32_MAX
           : whole < INT32_MIN               ? (uint32_t)INT32_MIN
                                             : (uint32_t)(int32_t)whole;
}

/* A negative value converts as a signed one, as in QEMU. */
static uint32_t to_unsigned(double whole) {
    if (whole < 0)
        return to_signed(whole);
    return isnan(whole) || whole > UINT32_MAX ? UINT32_MAX : (uint32_t)whole;
}

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static const float constants[] = {0.0f, 1.0f, 2.0f, 0.5f};

#define SCALE (1 << op->imm)

/* clang-format off */
#define ARITHMETIC(F)                                                                              \
    F(add_s, X + Y) F(sub_s, X - Y) F(mul_s, X * Y)                                                \
    F(madd_s, fmaf(X, Y, KEPT)) F(msub_s, fmaf(-X, Y, KEPT))

#define MOVES(F)                                                                                   \
    F(mov_s, X) F(abs_s, fabsf(X)) F(neg_s, -X) F(const_s, constants[op->imm])                     \
    F(wfr, from_bits(cpu->a[op->x]))                                                               \
    F(float_s, (float)(int32_t)cpu->a[op->x] / SCALE) F(ufloat_s, (float)cpu->a[op->x] / SCALE)    \
    F(moveqz_s, CONDITION == 0 ? X : KEPT) F(movnez_s, CONDITION != 0 ? X : KEPT)                  \
    F(movltz_s, CONDITION < 0 ? X : KEPT) F(movgez_s, CONDITION >= 0 ? X : KEPT)                   \
    F(movf_s, cpu->r.b[op->y] ? KEPT : X) F(movt_s, cpu->r.b[op->y] ? X : KEPT)

#define INTEGERS(F)                                                                                \
    F(rfr, to_bits(X)) F(round_s, to_signed(nearbyint((double)X * SCALE)))                         \
    F(floor_s, to_signed(floor((double)X * SCALE))) F(ceil_s, to_signed(ceil((double)X * SCALE)))  \
    F(trunc_s, to_signed((double)X * SCALE)) F(utrunc_s, to_unsigned((double)X * SCALE))

#define COMPARISONS(F)                                                                             \
    F(un_s, isunordered(X, Y)) F(oeq_s, X == Y) F(olt_s, X < Y) F(ole_s, X <= Y)                   \
    F(ueq_s, !(X < Y || X > Y)) F(ult_s, !(X >= Y)) F(ule_s, !(X > Y))
/* clang-format on */

#define COMPUTE(name, value)                                                                       \
    STEP(name) {                                                                                   \
        KEPT = (value);                                                                            \
        cpu->r.float_ready[op->d] = pipeline_clock(cpu) + cpu->setup.timing.float_latency;         \
    }
ARITHMETIC(COMPUTE)

#define MOVE(name, value)                                                                          \
    STEP(name) {                                                                                   \
        KEPT = (value);                                                                            \
    }
MOVES(MOVE)

#define INTEGER(name, value)                                                                       \
    STEP(name) {                                                                                   \
        cpu->a[op->d] = (value);                                                                   \
    }
INTEGERS(INTEGER)

#define COMPARE(name, value)                                                                       \
    STEP(name) {                                                                                   \
        cpu->r.b[op->d] = (value);                                                                 \
    }
COMPARISONS(COMPARE)

STEP(load_float) {
    load(cpu, &KEPT, cpu->a[op->base] + stride(cpu, op), 4);
}

STEP(store_float) {
    store(cpu, &X, cpu->a[op->base] + stride(cpu, op), 4);
}

STEP(load_float_then) {
    load(cpu, &KEPT, advance(cpu, op), 4);
}

STEP(store_float_then) {
    store(cpu, &X, advance(cpu, op), 4);
}

/* PIE moves two or four floats at once. The register named last is at the lowest address. */
static void move_floats(sim_cpu *cpu, const sim_operands *op, uint32_t count, bool write) {
    const uint8_t order[] = {op->m, op->y, op->x, op->d};
    uint8_t *memory = locate(cpu, advance(cpu, op), 4 * count, write);
    for (uint32_t i = 0; i < count; i++, memory += 4)
        write ? memcpy(memory, cpu->r.f + order[i], 4) : memcpy(cpu->r.f + order[i], memory, 4);
}

#define GROUPS(F) F(ldf_64, 2, false) F(ldf_128, 4, false) F(stf_64, 2, true) F(stf_128, 4, true)
#define GROUP(name, count, write)                                                                  \
    STEP(name) {                                                                                   \
        move_floats(cpu, op, count, write);                                                        \
    }
GROUPS(GROUP)

const named_step float_steps[] = {ARITHMETIC(LISTED) MOVES(LISTED) INTEGERS(LISTED)
                                      COMPARISONS(LISTED) GROUPS(LISTED) NAMED(await_floats),
                                  NAMED(load_float),
                                  NAMED(store_float),
                                  NAMED(load_float_then),
                                  NAMED(store_float_then),
                                  {0}};
