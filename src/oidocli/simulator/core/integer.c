/* Scalar integer instructions: arithmetic, shifts, loads and stores. */
#include "access.h"

#define X (cpu->a[op->x])
#define Y (cpu->a[op->y])
#define SX ((int32_t)X)
#define SY ((int32_t)Y)
#define KEPT (cpu->a[op->d])
#define SAR (cpu->r.sar)

static uint32_t leading_zeros(uint32_t value) {
    uint32_t count = 32;
    for (; value; value >>= 1)
        count--;
    return count;
}

static uint32_t divisor(sim_cpu *cpu, uint32_t value) {
    if (value == 0)
        fail(cpu, "division by zero");
    return value;
}

/* clang-format off */
#define RESULTS(F)                                                                                 \
    F(add, X + Y) F(addx2, 2 * X + Y) F(addx4, 4 * X + Y) F(addx8, 8 * X + Y)                      \
    F(sub, X - Y) F(subx2, 2 * X - Y) F(subx4, 4 * X - Y) F(subx8, 8 * X - Y)                      \
    F(addi, X + (uint32_t)op->imm) F(movi, op->imm) F(neg, 0 - X) F(abs, SX < 0 ? 0 - X : X)       \
    F(and, X & Y) F(or, X | Y) F(xor, X ^ Y) F(salt, SX < SY) F(saltu, X < Y)                      \
    F(min, SX < SY ? X : Y) F(max, SX > SY ? X : Y) F(minu, X < Y ? X : Y) F(maxu, X > Y ? X : Y)  \
    F(nsau, leading_zeros(X)) F(nsa, leading_zeros(SX < 0 ? ~X : X) - 1)                           \
    F(sext, sign_extend(X, op->imm + 1)) F(clamps, saturate(SX, op->imm + 1))                      \
    F(mul16u, (X & 0xFFFF) * (Y & 0xFFFF)) F(mul16s, (int16_t)X * (int16_t)Y) F(mull, X * Y)       \
    F(muluh, (uint64_t)X * Y >> 32) F(mulsh, (int64_t)SX * SY >> 32)                               \
    F(quou, X / divisor(cpu, Y)) F(quos, (int64_t)SX / (int32_t)divisor(cpu, Y))                   \
    F(remu, X % divisor(cpu, Y)) F(rems, (int64_t)SX % (int32_t)divisor(cpu, Y))                   \
    F(moveqz, Y == 0 ? X : KEPT) F(movnez, Y != 0 ? X : KEPT)                                      \
    F(movltz, SY < 0 ? X : KEPT) F(movgez, SY >= 0 ? X : KEPT)                                     \
    F(movf, cpu->r.b[op->y] ? KEPT : X) F(movt, cpu->r.b[op->y] ? X : KEPT)                        \
    F(slli, (uint64_t)X << op->imm) F(srai, SX >> op->imm) F(srli, X >> op->imm)                   \
    F(extui, X >> op->imm & ((1u << op->select) - 1))                                              \
    F(srl, (uint64_t)X >> SAR) F(sra, (int64_t)SX >> SAR) F(sll, (uint64_t)X << 32 >> SAR)         \
    F(src, ((uint64_t)X << 32 | Y) >> SAR) F(rsr_sar, SAR) F(rsr_acclo, cpu->r.acclo)

#define SHIFT_AMOUNTS(F)                                                                           \
    F(ssr, X & 31) F(ssl, 32 - (X & 31)) F(ssa8l, 8 * (X & 3)) F(ssa8b, 32 - 8 * (X & 3))          \
    F(ssai, op->imm) F(wsr_sar, X & 63)

#define BOOLEANS(F) F(andb, x && y) F(andbc, x && !y) F(orb, x || y) F(orbc, x || !y) F(xorb, x != y)
#define LOADS(F) F(l8ui, uint8_t) F(l16ui, uint16_t) F(l16si, int16_t) F(l32i, uint32_t)
/* clang-format on */

#define RESULT(name, value)                                                                        \
    STEP(name) {                                                                                   \
        cpu->a[op->d] = (uint32_t)(value);                                                         \
    }
RESULTS(RESULT)

#define SHIFT_AMOUNT(name, value)                                                                  \
    STEP(name) {                                                                                   \
        SAR = (uint32_t)(value);                                                                   \
    }
SHIFT_AMOUNTS(SHIFT_AMOUNT)

#define BOOLEAN(name, value)                                                                       \
    STEP(name) {                                                                                   \
        bool x = cpu->r.b[op->x], y = cpu->r.b[op->y];                                             \
        cpu->r.b[op->d] = (value);                                                                 \
    }
BOOLEANS(BOOLEAN)

#define ADDRESS (cpu->a[op->base] + (uint32_t)op->imm)
#define LOAD(name, type)                                                                           \
    STEP(name) {                                                                                   \
        type value;                                                                                \
        load(cpu, &value, ADDRESS, sizeof value);                                                  \
        cpu->a[op->d] = (uint32_t)value;                                                           \
    }
LOADS(LOAD)

STEP(s8i) {
    store(cpu, &X, ADDRESS, 1);
}

STEP(s16i) {
    store(cpu, &X, ADDRESS, 2);
}

STEP(s32i) {
    if (ADDRESS < SIM_PRELOAD_ADDRESS || !write_register(cpu, ADDRESS, X))
        store(cpu, &X, ADDRESS, 4);
}

/* The decoder has read the literal into `imm`. One in flash comes through the code cache. */
STEP(l32r) {
    if (op->target >= SIM_FLASH_CODE)
        bus_fetch(&cpu->bus, &cpu->total, op->target - SIM_FLASH_CODE);
    cpu->a[op->d] = (uint32_t)op->imm;
}

STEP(wsr_acclo) {
    cpu->r.acclo = X;
}

/* The accumulator wraps, so its low word does not depend on the rest. */
STEP(mula_aa_ll) {
    cpu->r.acclo += (uint32_t)((int16_t)X * (int16_t)Y);
}

STEP(nop) {
    (void)cpu, (void)op;
}

const named_step integer_steps[] = {RESULTS(LISTED) SHIFT_AMOUNTS(LISTED) BOOLEANS(LISTED)
                                        LOADS(LISTED) NAMED(s8i),
                                    NAMED(s16i),
                                    NAMED(s32i),
                                    NAMED(l32r),
                                    NAMED(wsr_acclo),
                                    NAMED(mula_aa_ll),
                                    NAMED(nop),
                                    {0}};
