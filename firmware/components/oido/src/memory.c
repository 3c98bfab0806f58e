#include "memory.h"

#include "factor.h"
#include "kernels.h"

#define SPAN_BUFFERS 8
#define LARGEST_ARENA (1 << 30)

int32_t oido_arena_overhead(void) {
    return 2 * OIDO_BUFFER_SLACK + OIDO_OVERREAD;
}

oido_stack oido_stack_on(oido_arena arena) {
    int32_t bytes = arena.bytes < LARGEST_ARENA ? (int32_t)arena.bytes : LARGEST_ARENA;
    int32_t skip = (int32_t)(-(uintptr_t)arena.base % OIDO_BUFFER_SLACK);
    /* The size ignores `skip`, so that the plan does not depend on the arena's address. */
    bytes = (bytes - OIDO_BUFFER_SLACK - OIDO_OVERREAD) & -OIDO_BUFFER_SLACK;
    return (oido_stack){(uint8_t *)arena.base + skip, bytes, 0, 0};
}

void *oido_take(oido_stack *stack, int32_t bytes) {
    void *buffer = stack->base + stack->used;
    stack->used += (bytes + OIDO_BUFFER_SLACK - 1) & -OIDO_BUFFER_SLACK;
    stack->peak = oido_max(stack->peak, stack->used);
    return buffer;
}

void *oido_take_fastest(oido_memory *memory, int32_t bytes, int32_t reserve) {
    bool fits =
        memory->internal.bytes - memory->internal.used >= bytes + OIDO_BUFFER_SLACK + reserve;
    return oido_take(fits ? &memory->internal : &memory->external, bytes);
}

/* One frame more than asked: rows that are quantized in place need a spare one. */
int32_t oido_span_bytes(int32_t frames, int32_t frame_bytes) {
    return (frames + 1) * frame_bytes + SPAN_BUFFERS * OIDO_BUFFER_SLACK;
}

int32_t oido_span(const oido_memory *memory, int32_t frames, int32_t frame_bytes) {
    int32_t left = memory->internal.bytes - memory->internal.used;
    int32_t most = (left - oido_span_bytes(0, frame_bytes)) / frame_bytes;
    int32_t spans = (frames + most - 1) / most;
    return (frames + spans - 1) / spans;
}

oido_mark oido_mark_memory(const oido_memory *memory) {
    return (oido_mark){memory->internal.used, memory->external.used};
}

void oido_release(oido_memory *memory, oido_mark mark) {
    memory->internal.used = mark.internal;
    memory->external.used = mark.external;
}
