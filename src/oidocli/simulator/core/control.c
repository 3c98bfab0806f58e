/* Branches, loops, calls and returns, and the fetch of code from flash. */
#include "cpu.h"

#define X (cpu->a[op->x])
#define Y (cpu->a[op->y])
#define SX ((int32_t)X)
#define SY ((int32_t)Y)
#define IMM ((uint32_t)op->imm)

static void jump(sim_cpu *cpu, uint32_t address) {
    cpu->jump = operation_at(cpu, address);
}

/* clang-format off */
#define BRANCHES(F)                                                                                \
    F(beq, X == Y) F(bne, X != Y) F(blt, SX < SY) F(bge, SX >= SY) F(bltu, X < Y) F(bgeu, X >= Y)  \
    F(beqi, X == IMM) F(bnei, X != IMM) F(blti, SX < op->imm) F(bgei, SX >= op->imm)               \
    F(bltui, X < IMM) F(bgeui, X >= IMM)                                                           \
    F(beqz, X == 0) F(bnez, X != 0) F(bltz, SX < 0) F(bgez, SX >= 0)                               \
    F(bnone, !(X & Y)) F(bany, (X & Y) != 0) F(ball, !(~X & Y)) F(bnall, (~X & Y) != 0)            \
    F(bbc, !(X >> (Y & 31) & 1)) F(bbs, X >> (Y & 31) & 1)                                         \
    F(bbci, !(X >> IMM & 1)) F(bbsi, X >> IMM & 1)                                                 \
    F(bf, !cpu->r.b[op->x]) F(bt, cpu->r.b[op->x]) F(j, true)

/* Each with the condition under which it skips its body. */
#define LOOPS(F) F(loop, false) F(loopnez, X == 0) F(loopgtz, SX <= 0)
/* clang-format on */

#define BRANCH(name, taken)                                                                        \
    STEP(name) {                                                                                   \
        if (taken)                                                                                 \
            jump(cpu, op->target);                                                                 \
    }
BRANCHES(BRANCH)

#define LOOP(name, skipped)                                                                        \
    STEP(name) {                                                                                   \
        cpu->r.loop_count = X - 1;                                                                 \
        cpu->r.loop_begin = cpu->current->next;                                                    \
        cpu->r.loop_end = operation_at(cpu, op->target);                                           \
        if (skipped)                                                                               \
            jump(cpu, op->target);                                                                 \
    }
LOOPS(LOOP)

STEP(jx) {
    jump(cpu, X);
}

/* A windowed call keeps its size in the return address's top two bits. */
static void call(sim_cpu *cpu, uint32_t callee, uint32_t link) {
    uint32_t back = address_of(cpu, cpu->current->next), quads = link / 4;
    cpu->a[link] = quads ? quads << 30 | (back & 0x3FFFFFFF) : back;
    cpu->windows.call_quads = quads;
    jump(cpu, callee);
}

STEP(call) {
    call(cpu, op->target, op->d);
}

STEP(callx) {
    call(cpu, X, op->d);
}

STEP(entry) {
    if (op->x != 1 || address_of(cpu, cpu->current) % 4)
        fail(cpu, "entry must take a1 and lie on a 4-byte boundary");
    windows_enter(cpu, X - IMM);
}

STEP(movsp) {
    windows_move_stack(cpu, op->d, X);
}

STEP(ret) {
    (void)op;
    jump(cpu, cpu->a[0]);
}

STEP(retw) {
    (void)op;
    uint32_t back = (SIM_IRAM & 0xC0000000) | (cpu->a[0] & 0x3FFFFFFF);
    windows_leave(cpu);
    jump(cpu, back);
}

/* Goes before the other steps of an instruction in flash. */
STEP(fetch) {
    (void)op;
    uint32_t offset = (uint32_t)(cpu->current - cpu->flash_code);
    bus_fetch(&cpu->bus, &cpu->total, offset);
    bus_fetch(&cpu->bus, &cpu->total, offset + cpu->current->length - 1);
}

const named_step control_steps[] = {BRANCHES(LISTED) LOOPS(LISTED) NAMED(jx),
                                    NAMED(call),
                                    NAMED(callx),
                                    NAMED(entry),
                                    NAMED(movsp),
                                    NAMED(ret),
                                    NAMED(retw),
                                    NAMED(fetch),
                                    {0}};
