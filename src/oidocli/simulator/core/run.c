/* The CPU's life cycle, its decoded code, and calls into it. */
#include "cpu.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define NO_FUNCTION UINT32_MAX

static const named_step *const step_tables[] = {integer_steps,  control_steps, float_steps,
                                                transfer_steps, lane_steps,    accumulator_steps};

/* A step's number is its table's, from 1, in the high byte and its place there in the low one. */
uint16_t sim_find_step(const char *name) {
    for (size_t table = 0; table < sizeof step_tables / sizeof *step_tables; table++)
        for (size_t i = 0; step_tables[table][i].name; i++)
            if (strcmp(step_tables[table][i].name, name) == 0)
                return (uint16_t)((table + 1) << 8 | i);
    return 0;
}

sim_cpu *sim_create(const sim_setup *setup) {
    sim_cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->setup = *setup;
    /* One slot more, for a program that runs off the end of its code. */
    cpu->iram = calloc(setup->iram_bytes + 1, sizeof(operation));
    cpu->flash_code = calloc(setup->flash_code_bytes + 1, sizeof(operation));
    if (!cpu->iram || !cpu->flash_code || !bus_create(&cpu->bus, &cpu->setup.timing)) {
        sim_destroy(cpu);
        return NULL;
    }
    sim_reset(cpu);
    return cpu;
}

void sim_destroy(sim_cpu *cpu) {
    bus_destroy(&cpu->bus);
    free(cpu->iram);
    free(cpu->flash_code);
    free(cpu);
}

void sim_reset(sim_cpu *cpu) {
    cpu->r = (registers){0};
    memset(&cpu->windows, 0, sizeof cpu->windows);
    cpu->total = cpu->settled = (sim_counts){0};
    cpu->stage = cpu->last_line_bytes = 0;
    cpu->lowest_stack = UINT32_MAX;
    bus_reset(&cpu->bus);
}

_Noreturn void fail(sim_cpu *cpu, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cpu->fault, sizeof((sim_state *)0)->fault, format, arguments);
    va_end(arguments);
    longjmp(cpu->escape, 1);
}

static operation *slot_at(sim_cpu *cpu, uint32_t address) {
    if (address - SIM_IRAM <= cpu->setup.iram_bytes)
        return cpu->iram + (address - SIM_IRAM);
    if (address - SIM_FLASH_CODE <= cpu->setup.flash_code_bytes)
        return cpu->flash_code + (address - SIM_FLASH_CODE);
    return address == HOST_RETURN ? &cpu->host_return : NULL;
}

const operation *operation_at(sim_cpu *cpu, uint32_t address) {
    const operation *slot = slot_at(cpu, address);
    if (!slot)
        fail(cpu, "jump to 0x%08x, outside the program", address);
    return slot;
}

uint32_t address_of(const sim_cpu *cpu, const operation *slot) {
    uintptr_t in_iram = ((uintptr_t)slot - (uintptr_t)cpu->iram) / sizeof *slot;
    if (slot == &cpu->host_return)
        return HOST_RETURN;
    return in_iram <= cpu->setup.iram_bytes ? SIM_IRAM + (uint32_t)in_iram
                                            : SIM_FLASH_CODE + (uint32_t)(slot - cpu->flash_code);
}

void sim_define(sim_cpu *cpu, const sim_instruction *in) {
    operation *slot = slot_at(cpu, in->address);
    *slot = (operation){.next = slot + in->length,
                        .reads = in->reads,
                        .late = in->late,
                        .operands = in->operands,
                        .ticks = in->ticks,
                        .function = in->function,
                        .quads = in->quads,
                        .length = in->length};
    for (int i = 0; i < SIM_MAX_STEPS && in->steps[i]; i++)
        slot->steps[i] = step_tables[(in->steps[i] >> 8) - 1][in->steps[i] & 255].run;
}

void settle_counts(sim_cpu *cpu) {
    if (cpu->function == NO_FUNCTION)
        return;
    sim_counts *row = cpu->setup.counts + cpu->stage * cpu->setup.functions + cpu->function;
    const sim_counts *total = &cpu->total, *settled = &cpu->settled;
    row->instructions += total->instructions - settled->instructions;
    row->multiply_accumulates += total->multiply_accumulates - settled->multiply_accumulates;
    row->issue += total->issue - settled->issue;
    row->pipeline_stall += total->pipeline_stall - settled->pipeline_stall;
    row->memory_stall += total->memory_stall - settled->memory_stall;
    row->bus += total->bus - settled->bus;
    cpu->settled = cpu->total;
}

void sim_call(sim_cpu *cpu, uint32_t address, uint32_t stack, const uint32_t *arguments) {
    windows_begin(cpu, stack, arguments);
    cpu->entry_address = address;
    cpu->current = &cpu->host_return;
    cpu->function = NO_FUNCTION;
    cpu->late = cpu->r.loop_count = 0;
    cpu->jump = NULL;
    cpu->call_start = cpu->total.instructions;
}

static sim_stop issue_or_fault(sim_cpu *cpu, uint64_t instructions) {
    if (setjmp(cpu->escape))
        return SIM_FAULT;
    if (cpu->entry_address)
        cpu->current = operation_at(cpu, cpu->entry_address);
    cpu->entry_address = 0;
    return issue(cpu, cpu->total.instructions + instructions);
}

sim_stop sim_run(sim_cpu *cpu, uint64_t instructions, sim_state *state) {
    cpu->fault = state->fault;
    sim_stop stop = issue_or_fault(cpu, instructions);
    settle_counts(cpu);
    state->address = address_of(cpu, cpu->current);
    state->result = cpu->windows.row[6]; /* the callee's a2 */
    state->lowest_stack = cpu->lowest_stack;
    state->instructions = cpu->total.instructions - cpu->call_start;
    return stop;
}
