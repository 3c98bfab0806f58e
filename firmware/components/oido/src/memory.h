/* The caller's two arenas, used as stacks. oido_open has checked that they are large enough. */
#ifndef OIDO_MEMORY_H
#define OIDO_MEMORY_H

#include "oido.h"

/* The most that aligning one buffer can waste. */
#define OIDO_BUFFER_SLACK 64

typedef struct {
    uint8_t *base;
    int32_t bytes, used, peak;
} oido_stack;

typedef struct {
    oido_stack internal, external;
} oido_memory;

typedef struct {
    int32_t internal, external;
} oido_mark;

/* The compilers' own, since the engine has no C library's headers to lean on. */
void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);

/* What an arena loses to alignment and to the kernels' reading past its last buffer. */
int32_t oido_arena_overhead(void);
oido_stack oido_stack_on(oido_arena arena);

/* Aligned to a cache line, and not cleared. */
void *oido_take(oido_stack *stack, int32_t bytes);

/* From internal RAM if that leaves `reserve` bytes of it, else from external RAM. */
void *oido_take_fastest(oido_memory *memory, int32_t bytes, int32_t reserve);

/* How many of `frames` to work on at a time, at `frame_bytes` each in at most 8 buffers, with all
 * the internal RAM that is left. Spans are even, since a short one would wait for its weights. */
int32_t oido_span(const oido_memory *memory, int32_t frames, int32_t frame_bytes);

/* The internal RAM that gives spans of `frames`. */
int32_t oido_span_bytes(int32_t frames, int32_t frame_bytes);

oido_mark oido_mark_memory(const oido_memory *memory);
void oido_release(oido_memory *memory, oido_mark mark);

#endif
