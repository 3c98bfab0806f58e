#include "access.h"

#define EXTERNAL_END (SIM_PSRAM + SIM_PSRAM_BYTES)

uint8_t *locate_external(sim_cpu *cpu, uint32_t address, uint32_t bytes, bool write) {
    if (address < SIM_FLASH || address >= EXTERNAL_END)
        fail(cpu, "%u-byte %s at 0x%08x, outside the chip's data memory", bytes,
             write ? "write" : "read", address);
    if (write && address < SIM_PSRAM)
        fail(cpu, "write to flash at 0x%08x", address);
    bus_access(&cpu->bus, &cpu->total, address - SIM_FLASH, write);
    uint8_t *data = address < SIM_PSRAM ? cpu->setup.flash + (address - SIM_FLASH)
                                        : cpu->setup.psram + (address - SIM_PSRAM);
    cpu->last_line_bytes = cpu->setup.timing.data_cache.line_bytes;
    cpu->last_line = address & ~(cpu->last_line_bytes - 1);
    cpu->last_line_data = data - (address - cpu->last_line);
    return data;
}

static void preload(sim_cpu *cpu, uint32_t address, uint32_t bytes) {
    if (address < SIM_FLASH || address > EXTERNAL_END || bytes > EXTERNAL_END - address)
        fail(cpu, "preload of %u bytes at 0x%08x, outside flash and PSRAM", bytes, address);
    if (bytes > cpu->setup.timing.data_cache.bytes)
        fail(cpu, "preload of %u bytes, more than the data cache holds", bytes);
    cpu->last_line_bytes = 0;
    bus_preload(&cpu->bus, &cpu->total, address - SIM_FLASH, bytes);
}

bool write_register(sim_cpu *cpu, uint32_t address, uint32_t value) {
    switch (address) {
    case SIM_PRELOAD_ADDRESS:
        cpu->preload_address = value;
        break;
    case SIM_PRELOAD_BYTES:
        preload(cpu, cpu->preload_address, value);
        break;
    case SIM_STAGE:
        if (value >= SIM_STAGES)
            fail(cpu, "stage %u is past the last", value);
        settle_counts(cpu);
        cpu->stage = value;
        break;
    default:
        return false;
    }
    cpu->total.issue += cpu->setup.timing.register_write;
    return true;
}
