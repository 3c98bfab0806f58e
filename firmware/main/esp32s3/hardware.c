#include "hardware.h"

#include <sys/param.h>

#include "esp32s3/rom/cache.h"
#include "esp_attr.h"
#include "esp_cpu.h"
#include "esp_heap_caps.h"
#include "esp_partition.h"
#include "esp_system.h"
#include "esp_task_wdt.h"
#include "sdkconfig.h"
#include "serial.h"

#define CPU_HZ (CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ * 1000000)
#define CACHE_LINE CONFIG_ESP32S3_DATA_CACHE_LINE_SIZE
#define MAPPING_STEP_BYTES (1024 * 1024)
#define LOADING_MARK 0x4C4F4144

static RTC_NOINIT_ATTR uint32_t loading_mark; /* outlives a reset, but not a loss of power */

void hardware_mark_loading(bool loading) {
    loading_mark = loading ? LOADING_MARK : 0;
}

static reset_cause find_reset_cause(void) {
    switch (esp_reset_reason()) {
    case ESP_RST_PANIC:
    case ESP_RST_INT_WDT:
    case ESP_RST_TASK_WDT:
        return RESET_CRASH;
    case ESP_RST_BROWNOUT:
        return RESET_BROWNOUT;
    default: /* ESP_RST_WDT too: esptool leaves download mode through the RTC watchdog */
        return RESET_NORMAL;
    }
}

/* Flash and PSRAM share 32 MB of addresses, so beside 16 MB of PSRAM the partition's end may not
 * fit. An image that needs it is then reported as truncated. */
static void map_model(app_port *port) {
    const esp_partition_t *partition = esp_partition_find_first(
        ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, PROTOCOL_MODEL_PARTITION);
    if (!partition)
        return;
    for (size_t bytes = partition->size; bytes > 0; bytes -= MIN(bytes, MAPPING_STEP_BYTES)) {
        const void *model;
        esp_partition_mmap_handle_t handle; /* never unmapped */
        if (esp_partition_mmap(partition, 0, bytes, ESP_PARTITION_MMAP_DATA, &model, &handle) ==
            ESP_OK) {
            port->model = model;
            port->model_bytes = bytes;
            return;
        }
    }
}

/* The heap is several regions, so its largest block is what counts. That block can be had only
 * unaligned, so it is trimmed here to whole cache lines. */
static oido_arena take_arena(uint32_t capabilities, size_t wanted) {
    const size_t largest = heap_caps_get_largest_free_block(capabilities);
    if (largest <= CACHE_LINE)
        return (oido_arena){NULL, 0};
    const size_t bytes = MIN(wanted, largest - CACHE_LINE) / CACHE_LINE * CACHE_LINE;
    uint8_t *block = heap_caps_malloc(bytes + CACHE_LINE, capabilities);
    if (!block)
        return (oido_arena){NULL, 0};
    return (oido_arena){block + -(uintptr_t)block % CACHE_LINE, bytes};
}

static IRAM_ATTR uint32_t count_cycles(void) {
    return esp_cpu_get_cycle_count();
}

/* Feeding takes a lock and runs from flash, so it is done four times a second at most. */
static IRAM_ATTR void feed_watchdog(void) {
    static uint32_t last_fed;
    const uint32_t now = esp_cpu_get_cycle_count();
    if (now - last_fed > CPU_HZ / 4) {
        last_fed = now;
        esp_task_wdt_reset();
    }
}

/* ESP-IDF has no public call for this; its RGB LCD driver uses the same ROM function. The cache
 * runs one preload at a time. Automatic preloading is off, so there is none to resume after it. */
static IRAM_ATTR void preload(void *user, const void *address, size_t bytes) {
    (void)user;
    if (bytes == 0)
        return;
    while (!Cache_DCache_Preload_Done()) {
    }
    const uintptr_t first = (uintptr_t)address / CACHE_LINE * CACHE_LINE;
    const uintptr_t end = ((uintptr_t)address + bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    Cache_Start_DCache_Preload(first, end - first, 0);
}

app_port hardware_claim(void) {
    app_port port = {
        .internal =
            take_arena(MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT | MALLOC_CAP_DMA, OIDO_INTERNAL_BYTES),
        .external = take_arena(MALLOC_CAP_SPIRAM, SIZE_MAX),
        .receive_bytes = SERIAL_RECEIVE_BYTES,
        .reset_cause = find_reset_cause(),
        .cpu_hz = CPU_HZ,
        .cycles = count_cycles,
        .feed_watchdog = feed_watchdog,
        .preload = preload,
    };
    port.start_failed = port.reset_cause != RESET_NORMAL && loading_mark == LOADING_MARK;
    map_model(&port);
    return port;
}
