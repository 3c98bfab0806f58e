/* The simulated CPU's state, and what the core's files share. */
#ifndef SIM_CPU_H
#define SIM_CPU_H

#include "cache.h"
#include "core.h"

#include <setjmp.h>
#include <string.h>

#define MAX_WINDOW_QUADS 8192 /* more nested calls than any stack here can hold */
#define HOST_RETURN 0x40000000u

typedef struct operation operation;
typedef void step(sim_cpu *cpu, const sim_operands *op);

/* A decoded instruction, ready to run. There is a slot for every byte of code. */
struct operation {
    step *steps[SIM_MAX_STEPS];
    const operation *next;
    uint64_t reads, late;
    sim_operands operands;
    uint32_t ticks;
    uint16_t function; /* 0 until it is decoded */
    uint8_t quads, length;
};

/* Lane 0 is at the lowest address, as on the host: every supported one is little-endian. */
typedef union {
    int8_t s8[16];
    uint8_t u8[16];
    int16_t s16[8];
    uint16_t u16[8];
    int32_t s32[4];
    uint32_t u32[4];
} vector;

/* QACC's 320 bits, unpacked and sign-extended in the view that was last used. */
typedef struct {
    int32_t narrow[16]; /* 20 bits each */
    int64_t wide[8];    /* 40 bits each */
    bool is_wide;
} lane_sums;

typedef struct {
    vector q[8];
    lane_sums qacc;
    int64_t accx;
    uint32_t sar, sar_byte, acclo;
    float f[16];
    uint64_t float_ready[16]; /* on the pipeline's clock */
    bool b[16];
    uint32_t loop_count;
    const operation *loop_begin, *loop_end;
} registers;

/* The chip's 64 address registers are a ring. Here they are a row that never wraps, and a frame is
 * spilled at the moment that the ring would run into it. Positions count quads of registers. */
typedef struct {
    uint32_t base, oldest; /* the current frame, and the oldest that is not spilled */
    uint32_t free_quads;   /* that the current frame can use with no spill */
    uint32_t call_quads;   /* of the last call, for `entry` */
    uint8_t frame_quads[MAX_WINDOW_QUADS];
    uint32_t row[4 * MAX_WINDOW_QUADS];
} windows;

struct sim_cpu {
    registers r;
    uint32_t *a; /* a0..a15 */
    const operation *current;
    const operation *jump; /* set by an instruction that transfers control */
    uint64_t late;
    sim_counts total, settled; /* `settled` has been added to the table in `setup` */
    uint64_t call_start;
    uint32_t stage, function, lowest_stack, preload_address;
    sim_setup setup;
    memory_bus bus;
    /* The cache line that was used last. Reading it again is a hit that changes nothing. */
    uint32_t last_line, last_line_bytes;
    uint8_t *last_line_data;
    operation *iram, *flash_code, host_return;
    uint32_t entry_address; /* of a call that has not begun, else 0 */
    windows windows;
    jmp_buf escape;
    char *fault;
};

typedef struct {
    const char *name;
    step *run;
} named_step;

/* Defines a step. Each file lists its steps, as NAMED(step), in a table that ends with {0}. */
#define STEP(name) static void step_##name(sim_cpu *cpu, const sim_operands *op)
#define NAMED(name) {#name, step_##name}
#define LISTED(name, ...) {#name, step_##name}, /* for a list macro whose rows define steps */
extern const named_step integer_steps[], control_steps[], float_steps[], transfer_steps[],
    lane_steps[], accumulator_steps[];

/* run.c */
_Noreturn void fail(sim_cpu *cpu, const char *format, ...);
const operation *operation_at(sim_cpu *cpu, uint32_t address);
uint32_t address_of(const sim_cpu *cpu, const operation *slot);
void settle_counts(sim_cpu *cpu);

/* pipeline.c: runs until the count of instructions reaches `pause_at`. */
sim_stop issue(sim_cpu *cpu, uint64_t pause_at);

/* windows.c */
void windows_begin(sim_cpu *cpu, uint32_t stack, const uint32_t *arguments);
void windows_make_room(sim_cpu *cpu, uint32_t quads);
void windows_enter(sim_cpu *cpu, uint32_t stack);
void windows_leave(sim_cpu *cpu);
void windows_move_stack(sim_cpu *cpu, uint32_t target, uint32_t stack);

static inline uint64_t pipeline_clock(const sim_cpu *cpu) {
    return cpu->total.issue + cpu->total.pipeline_stall;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline int64_t saturate(int64_t value, unsigned bits) {
    int64_t most = ((int64_t)1 << (bits - 1)) - 1;
    return value > most ? most : value < -most - 1 ? -most - 1 : value;
}

#endif
