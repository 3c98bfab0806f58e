/* The time that flash and PSRAM cost: two caches and a preloader on one bus. No data is kept here.
 * Each function adds its waiting and its transfers to `counts`, which is also the clock. */
#ifndef SIM_CACHE_H
#define SIM_CACHE_H

#include "core.h"

typedef struct {
    uint64_t used;  /* for least-recently-used replacement; 0 if empty */
    uint64_t ready; /* when its data has arrived */
    uint32_t line;
    bool dirty;
} cache_slot;

typedef struct {
    cache_slot *slots; /* [set][way], after one unused slot */
    uint16_t *slot_of; /* by line; 0 if it is not in the cache */
    uint32_t line_shift, sets, ways;
    uint64_t uses;
} cache;

typedef struct {
    const sim_timing *timing;
    cache data, code;
    uint64_t free_at;
    uint32_t preload_line, preload_end;
} memory_bus;

bool bus_create(memory_bus *bus, const sim_timing *timing);
void bus_destroy(memory_bus *bus);
void bus_reset(memory_bus *bus);

/* Offsets count from SIM_FLASH, which PSRAM follows, and for code from SIM_FLASH_CODE. */
void bus_access(memory_bus *bus, sim_counts *counts, uint32_t offset, bool write);
void bus_fetch(memory_bus *bus, sim_counts *counts, uint32_t offset);
void bus_preload(memory_bus *bus, sim_counts *counts, uint32_t offset, uint32_t bytes);

#endif
