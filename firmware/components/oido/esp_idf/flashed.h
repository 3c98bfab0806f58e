/* The parts of oido_open_flashed that the board's firmware uses by themselves. */
#ifndef OIDO_FLASHED_H
#define OIDO_FLASHED_H

#include "esp_partition.h"

typedef struct {
    const void *base; /* NULL where there is no such partition */
    size_t bytes;
    esp_partition_mmap_handle_t handle;
} oido_mapping;

oido_mapping oido_map_partition(void);

/* For oido_config. */
void oido_preload(void *user, const void *address, size_t bytes);

#endif
