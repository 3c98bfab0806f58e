/* The loop that issues instructions, and charges for hazards and jumps. */
#include "cpu.h"

#define FETCH ((uint64_t)1 << SIM_BIT_FETCH)

sim_stop issue(sim_cpu *cpu, uint64_t pause_at) {
    const sim_timing *timing = &cpu->setup.timing;
    const operation *op = cpu->current;
    uint64_t late = cpu->late;
    sim_stop stop = SIM_PAUSED;
    while (cpu->total.instructions < pause_at) {
        cpu->current = op;
        if (op->function != cpu->function) {
            if (!op->function) {
                stop = op == &cpu->host_return ? SIM_RETURNED : SIM_UNDECODED;
                break;
            }
            settle_counts(cpu);
            cpu->function = op->function;
        }
        if (op->quads > cpu->windows.free_quads)
            windows_make_room(cpu, op->quads);
        uint64_t awaited = late & op->reads;
        if (awaited)
            cpu->total.pipeline_stall += (awaited & FETCH ? timing->straddle : 0) +
                                         (awaited & ~FETCH ? timing->interlock : 0);

        op->steps[0](cpu, &op->operands);
        if (op->steps[1]) {
            op->steps[1](cpu, &op->operands);
            for (int i = 2; i < SIM_MAX_STEPS && op->steps[i]; i++)
                op->steps[i](cpu, &op->operands);
        }
        cpu->total.instructions++;
        cpu->total.issue += op->ticks;

        late = op->late;
        op = op->next;
        if (cpu->jump) {
            cpu->total.issue += timing->taken_jump;
            op = cpu->jump;
            cpu->jump = NULL;
            late = FETCH;
        } else if (op == cpu->r.loop_end && cpu->r.loop_count) {
            cpu->r.loop_count--;
            op = cpu->r.loop_begin;
            late |= FETCH;
        }
    }
    cpu->current = op;
    cpu->late = late;
    return stop;
}
