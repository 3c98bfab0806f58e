/* Checked access to the chip's data memories. */
#ifndef SIM_ACCESS_H
#define SIM_ACCESS_H

#include "cpu.h"

uint8_t *locate_external(sim_cpu *cpu, uint32_t address, uint32_t bytes, bool write);

/* False if the address is not one of the simulator's registers. */
bool write_register(sim_cpu *cpu, uint32_t address, uint32_t value);

/* Where the host keeps `bytes` (a power of two) at `address`. Charges for the access. */
static inline uint8_t *locate(sim_cpu *cpu, uint32_t address, uint32_t bytes, bool write) {
    if (address & (bytes - 1))
        fail(cpu, "misaligned %u-byte access at 0x%08x", bytes, address);
    if (address >= cpu->setup.data_start && address < SIM_INTERNAL + SIM_INTERNAL_BYTES)
        return cpu->setup.internal + (address - SIM_INTERNAL);
    if (!write && address - cpu->last_line < cpu->last_line_bytes)
        return cpu->last_line_data + (address - cpu->last_line);
    return locate_external(cpu, address, bytes, write);
}

static inline void load(sim_cpu *cpu, void *into, uint32_t address, uint32_t bytes) {
    memcpy(into, locate(cpu, address, bytes, false), bytes);
}

static inline void store(sim_cpu *cpu, const void *from, uint32_t address, uint32_t bytes) {
    memcpy(locate(cpu, address, bytes, true), from, bytes);
}

/* The immediate or the index register, whichever the instruction has. */
static inline uint32_t stride(const sim_cpu *cpu, const sim_operands *op) {
    return (uint32_t)op->imm + (cpu->a[op->index] & op->index_mask);
}

/* Returns the instruction's pointer, and moves it on. */
static inline uint32_t advance(sim_cpu *cpu, const sim_operands *op) {
    uint32_t address = cpu->a[op->base];
    cpu->a[op->base] = address + stride(cpu, op);
    return address;
}

#endif
