#include "cache.h"

#include <stdlib.h>
#include <string.h>

#define EXTERNAL_BYTES (SIM_FLASH_BYTES + SIM_PSRAM_BYTES)

static bool cache_create(cache *c, sim_cache_shape shape) {
    while (1u << c->line_shift < shape.line_bytes)
        c->line_shift++;
    c->ways = shape.ways;
    c->sets = shape.bytes / shape.line_bytes / shape.ways;
    c->slots = calloc(1 + c->sets * c->ways, sizeof *c->slots);
    c->slot_of = calloc(EXTERNAL_BYTES >> c->line_shift, sizeof *c->slot_of);
    return c->slots && c->slot_of;
}

static void cache_empty(cache *c) {
    for (uint32_t i = 1; i <= c->sets * c->ways; i++) {
        c->slot_of[c->slots[i].line] = 0;
        c->slots[i] = (cache_slot){0};
    }
}

bool bus_create(memory_bus *bus, const sim_timing *timing) {
    bus->timing = timing;
    return cache_create(&bus->data, timing->data_cache) &&
           cache_create(&bus->code, timing->code_cache);
}

void bus_destroy(memory_bus *bus) {
    free(bus->data.slots), free(bus->data.slot_of);
    free(bus->code.slots), free(bus->code.slot_of);
}

void bus_reset(memory_bus *bus) {
    cache_empty(&bus->data);
    cache_empty(&bus->code);
    bus->free_at = bus->preload_line = bus->preload_end = 0;
}

static uint64_t now(const sim_counts *counts) {
    return counts->issue + counts->pipeline_stall + counts->memory_stall;
}

static void wait_until(sim_counts *counts, uint64_t time) {
    if (time > now(counts))
        counts->memory_stall += time - now(counts);
}

/* Brings a line in as soon as the bus is free, after writing back the line that it replaces. */
static void transfer(memory_bus *bus, sim_counts *counts, cache *c, uint32_t line) {
    cache_slot *set = c->slots + 1 + line % c->sets * c->ways, *victim = set;
    for (uint32_t way = 1; way < c->ways; way++)
        if (set[way].used < victim->used)
            victim = set + way;
    if (victim->used)
        c->slot_of[victim->line] = 0;

    const sim_timing *timing = bus->timing;
    uint32_t ticks = c == &bus->code                           ? timing->code_line
                     : line << c->line_shift < SIM_FLASH_BYTES ? timing->flash_line
                                                               : timing->psram_line;
    ticks += victim->dirty ? timing->psram_write_back : 0;
    counts->bus += ticks;
    bus->free_at += ticks;
    *victim = (cache_slot){.used = ++c->uses, .ready = bus->free_at, .line = line};
    c->slot_of[line] = (uint16_t)(victim - c->slots);
}

/* Starts the lines that the preloader would have started by `time`. */
static void preload_until(memory_bus *bus, sim_counts *counts, uint64_t time) {
    for (; bus->preload_line < bus->preload_end && bus->free_at <= time; bus->preload_line++)
        if (!bus->data.slot_of[bus->preload_line])
            transfer(bus, counts, &bus->data, bus->preload_line);
}

/* A miss waits for the line in flight, then goes before the rest of the preload. */
static inline cache_slot *demand(memory_bus *bus, sim_counts *counts, cache *c, uint32_t offset) {
    uint32_t line = offset >> c->line_shift;
    preload_until(bus, counts, now(counts));
    if (!c->slot_of[line]) {
        if (bus->free_at < now(counts))
            bus->free_at = now(counts);
        transfer(bus, counts, c, line);
    }
    cache_slot *slot = c->slots + c->slot_of[line];
    slot->used = ++c->uses;
    wait_until(counts, slot->ready);
    return slot;
}

void bus_access(memory_bus *bus, sim_counts *counts, uint32_t offset, bool write) {
    demand(bus, counts, &bus->data, offset)->dirty |= write;
}

void bus_fetch(memory_bus *bus, sim_counts *counts, uint32_t offset) {
    demand(bus, counts, &bus->code, offset);
}

void bus_preload(memory_bus *bus, sim_counts *counts, uint32_t offset, uint32_t bytes) {
    preload_until(bus, counts, UINT64_MAX);
    wait_until(counts, bus->free_at);
    bus->free_at = now(counts);
    if (bytes) {
        bus->preload_line = offset >> bus->data.line_shift;
        bus->preload_end = ((offset + bytes - 1) >> bus->data.line_shift) + 1;
    }
}
