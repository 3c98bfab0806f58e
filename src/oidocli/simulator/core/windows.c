/* Register windows. Frames are spilled to the stack and filled from it at the moments, and to the
 * places, that the chip's exception handlers use, so a program that tramples them goes wrong. */
#include "access.h"

#define RING_QUADS 16
#define SAVE_AREA_BYTES 16 /* below every stack pointer, for the caller's a0..a3 */

static void set_base(sim_cpu *cpu, uint32_t base) {
    windows *w = &cpu->windows;
    w->base = base;
    w->free_quads = RING_QUADS - (base - w->oldest);
    cpu->a = w->row + 4 * base;
}

static void move_words(sim_cpu *cpu, uint32_t *words, uint32_t count, uint32_t end, bool spill) {
    for (uint32_t i = 0; i < count; i++)
        (spill ? store(cpu, words + i, end - 4 * (count - i), 4)
               : load(cpu, words + i, end - 4 * (count - i), 4));
}

/* a0..a3 lie below the callee's stack pointer; the rest, below the caller's save area. */
static void move_frame(sim_cpu *cpu, uint32_t base, uint32_t quads, bool spill) {
    uint32_t *frame = cpu->windows.row + 4 * base;
    move_words(cpu, frame, 4, frame[4 * quads + 1], spill);
    if (quads > 1) {
        uint32_t callers_stack;
        load(cpu, &callers_stack, frame[1] - 12, 4);
        move_words(cpu, frame + 4, 4 * (quads - 1), callers_stack - SAVE_AREA_BYTES, spill);
    }
    cpu->total.issue += spill ? cpu->setup.timing.window_spill : cpu->setup.timing.window_fill;
}

/* Brings the caller's frame back if it was spilled, and returns its size. */
static uint32_t recall_caller(sim_cpu *cpu) {
    windows *w = &cpu->windows;
    uint32_t quads = cpu->a[0] >> 30;
    if (quads == 0 || quads > w->base || w->frame_quads[w->base - quads] != quads)
        fail(cpu, "a0 holds 0x%08x, which is not this function's return address", cpu->a[0]);
    if (w->oldest == w->base) {
        w->oldest -= quads;
        move_frame(cpu, w->oldest, quads, false);
    }
    return quads;
}

static void check_stack(sim_cpu *cpu, uint32_t stack) {
    if (stack < cpu->setup.stack_limit + SAVE_AREA_BYTES)
        fail(cpu, "stack overflow");
    if (stack - SAVE_AREA_BYTES < cpu->lowest_stack)
        cpu->lowest_stack = stack - SAVE_AREA_BYTES;
}

void windows_begin(sim_cpu *cpu, uint32_t stack, const uint32_t *arguments) {
    cpu->windows.oldest = 0;
    cpu->windows.call_quads = 1;
    set_base(cpu, 0);
    cpu->a[1] = stack;
    cpu->a[4] = HOST_RETURN; /* its top bits say call4 */
    memcpy(cpu->a + 6, arguments, SIM_REGISTER_ARGUMENTS * sizeof *arguments);
}

void windows_make_room(sim_cpu *cpu, uint32_t quads) {
    windows *w = &cpu->windows;
    for (; w->free_quads < quads; set_base(cpu, w->base)) {
        move_frame(cpu, w->oldest, w->frame_quads[w->oldest], true);
        w->oldest += w->frame_quads[w->oldest];
    }
}

void windows_enter(sim_cpu *cpu, uint32_t stack) {
    windows *w = &cpu->windows;
    if (w->call_quads == 0)
        fail(cpu, "entry without a windowed call");
    if (w->base + w->call_quads + 4 > MAX_WINDOW_QUADS)
        fail(cpu, "stack overflow");
    check_stack(cpu, stack);
    w->frame_quads[w->base] = (uint8_t)w->call_quads;
    set_base(cpu, w->base + w->call_quads);
    w->call_quads = 0;
    cpu->a[1] = stack;
}

void windows_leave(sim_cpu *cpu) {
    set_base(cpu, cpu->windows.base - recall_caller(cpu));
}

/* The caller's registers must not lie below a stack pointer that moves. */
void windows_move_stack(sim_cpu *cpu, uint32_t target, uint32_t stack) {
    recall_caller(cpu);
    set_base(cpu, cpu->windows.base);
    check_stack(cpu, stack);
    cpu->a[target] = stack;
}
