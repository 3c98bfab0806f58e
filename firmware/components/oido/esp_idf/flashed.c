/* All of the component that needs ESP-IDF. */
#include "flashed.h"

#include <sys/param.h>

#include "esp32s3/rom/cache.h"
#include "esp_attr.h"
#include "esp_heap_caps.h"
#include "flashed_words.h"
#include "sdkconfig.h"

#define CACHE_LINE CONFIG_ESP32S3_DATA_CACHE_LINE_SIZE
#define MAPPING_STEP_BYTES (1024 * 1024)

/* Flash and PSRAM share 32 MB of addresses, so beside 16 MB of PSRAM the partition's end may not
 * fit. An image that needs it is then reported as truncated. */
oido_mapping oido_map_partition(void) {
    const esp_partition_t *partition = esp_partition_find_first(
        ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, OIDO_PARTITION);
    oido_mapping model = {.bytes = partition ? partition->size : 0};
    for (; model.bytes > 0; model.bytes -= MIN(model.bytes, MAPPING_STEP_BYTES))
        if (esp_partition_mmap(partition, 0, model.bytes, ESP_PARTITION_MMAP_DATA, &model.base,
                               &model.handle) == ESP_OK)
            return model;
    return (oido_mapping){.base = NULL};
}

/* ESP-IDF has no public call for this; its RGB LCD driver uses the same ROM function. The cache
 * runs one preload at a time. Automatic preloading is off, so there is none to resume after it. */
IRAM_ATTR void oido_preload(void *user, const void *address, size_t bytes) {
    (void)user;
    if (bytes == 0)
        return;
    while (!Cache_DCache_Preload_Done()) {
    }
    const uintptr_t first = (uintptr_t)address / CACHE_LINE * CACHE_LINE;
    const uintptr_t end = ((uintptr_t)address + bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    Cache_Start_DCache_Preload(first, end - first, 0);
}

static oido_arena allocate(size_t bytes, uint32_t capabilities) {
    void *base = heap_caps_malloc(bytes, capabilities | MALLOC_CAP_8BIT);
    return (oido_arena){base, base ? bytes : 0};
}

oido_status oido_open_flashed(size_t internal_bytes, size_t external_bytes, oido_engine **engine) {
    const oido_mapping model = oido_map_partition();
    if (!model.base)
        return OIDO_IMAGE_MISSING;
    /* Asking for DMA rules out the RTC's slow RAM. */
    const oido_config config = {.internal =
                                    allocate(internal_bytes, MALLOC_CAP_INTERNAL | MALLOC_CAP_DMA),
                                .external = allocate(external_bytes, MALLOC_CAP_SPIRAM),
                                .preload = oido_preload};
    oido_status status = oido_open(model.base, model.bytes, &config, engine);
    if (status == OIDO_OK)
        status = oido_use_flashed_words(*engine, model.base, model.bytes);
    if (status != OIDO_OK) {
        heap_caps_free(config.internal.base);
        heap_caps_free(config.external.base);
        esp_partition_munmap(model.handle);
    }
    return status;
}
