/* The simulator's core as Python sees it. Python owns the memory, decodes instructions and supplies
 * every cost; the core executes, checks and counts. Time is in ticks, a fraction of a cycle. */
#ifndef SIM_CORE_H
#define SIM_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The ESP32-S3's address map. Internal RAM is what two caches of 16 and 64 KB leave. */
#define SIM_FLASH 0x3C000000
#define SIM_FLASH_BYTES 0x1000000
#define SIM_PSRAM 0x3D000000
#define SIM_PSRAM_BYTES 0x800000
#define SIM_INTERNAL 0x3FC88000
#define SIM_INTERNAL_BYTES 0x68000
#define SIM_IRAM 0x40378000 /* internal RAM again, as the instruction bus sees it */
#define SIM_FLASH_CODE 0x42000000

/* Registers of the simulator's own, through which a program preloads and names its stage. */
#define SIM_PRELOAD_ADDRESS 0x600C4000
#define SIM_PRELOAD_BYTES                                                                          \
    0x600C4004 /* writing it waits for the last request and starts this one                        \
                */
#define SIM_STAGE 0x600C4008

#define SIM_STAGES 32
#define SIM_MAX_STEPS 4
#define SIM_REGISTER_ARGUMENTS 6

/* Bit numbers in sim_instruction's `reads` and `late`. */
#define SIM_BIT_A 0
#define SIM_BIT_F 16
#define SIM_BIT_Q 32
#define SIM_BIT_ACCX 40
#define SIM_BIT_QACC_L 41
#define SIM_BIT_QACC_H 42
#define SIM_BIT_FETCH 43 /* "read" by an instruction that straddles a fetch; late after a jump */

typedef struct {
    uint32_t line_bytes; /* a power of two */
    uint32_t ways;
    uint32_t bytes;
} sim_cache_shape;

typedef struct {
    uint32_t interlock, straddle, taken_jump, float_latency, window_spill, window_fill;
    uint32_t flash_line, psram_line, psram_write_back, code_line;
    uint32_t register_write;
    sim_cache_shape data_cache, code_cache;
} sim_timing;

typedef struct {
    uint8_t d, x, y;     /* result and sources, in whichever register file */
    uint8_t m;           /* the vector that is loaded or stored */
    uint8_t lo, hi;      /* a pair of vectors */
    uint8_t base, index; /* address registers */
    uint8_t select;      /* a lane, a width or a mode */
    int32_t imm;
    uint32_t index_mask; /* all ones if `index` is an operand */
    uint32_t target;
} sim_operands;

typedef struct {
    uint32_t address;
    uint8_t length;
    uint8_t quads;     /* how much of the register window it reaches, in fours */
    uint16_t function; /* from 1 */
    uint32_t ticks;
    uint64_t reads, late;
    sim_operands operands;
    uint16_t steps[SIM_MAX_STEPS]; /* from sim_find_step; unused ones are 0 */
} sim_instruction;

typedef struct {
    uint64_t instructions;
    uint64_t multiply_accumulates; /* vector instructions, not lanes */
    uint64_t issue;                /* ticks that the instructions themselves take */
    uint64_t pipeline_stall;       /* ticks waiting for a result or a fetch */
    uint64_t memory_stall;         /* ticks waiting for flash or PSRAM */
    uint64_t bus;                  /* ticks of transfers from and to flash and PSRAM */
} sim_counts;

typedef struct {
    uint8_t *internal, *psram, *flash;
    uint32_t data_start;       /* internal RAM below this holds code */
    uint32_t stack_limit;      /* the lowest address of the stack */
    uint32_t iram_bytes;       /* code from SIM_IRAM */
    uint32_t flash_code_bytes; /* code from SIM_FLASH_CODE */
    uint32_t functions;
    sim_counts *counts; /* [SIM_STAGES][functions] */
    sim_timing timing;
} sim_setup;

typedef enum { SIM_RETURNED, SIM_PAUSED, SIM_UNDECODED, SIM_FAULT } sim_stop;

typedef struct {
    uint32_t address; /* of the next instruction, or of the one at fault */
    uint32_t result;
    uint32_t lowest_stack;
    uint64_t instructions; /* since the call began */
    char fault[160];
} sim_state;

typedef struct sim_cpu sim_cpu;

/* NULL if the host is out of memory. What `setup` points to must outlive the CPU. */
sim_cpu *sim_create(const sim_setup *setup);
void sim_destroy(sim_cpu *cpu);

/* 0 if there is no such step. */
uint16_t sim_find_step(const char *name);
void sim_define(sim_cpu *cpu, const sim_instruction *instruction);

/* Sets up a windowed call. Arguments past the sixth must already lie at `stack`. */
void sim_call(sim_cpu *cpu, uint32_t address, uint32_t stack, const uint32_t *arguments);

/* Goes on with the call, and pauses after about this many instructions. */
sim_stop sim_run(sim_cpu *cpu, uint64_t instructions, sim_state *state);

/* Empties the caches and the pipeline, and zeroes the registers and the clock. */
void sim_reset(sim_cpu *cpu);

#endif
