#include "hardware.h"

#include <sys/param.h>

#include "esp_attr.h"
#include "esp_cpu.h"
#include "esp_heap_caps.h"
#include "esp_system.h"
#include "esp_task_wdt.h"
#include "flashed.h"
#include "sdkconfig.h"
#include "serial.h"

#define CPU_HZ (CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ * 1000000)
#define CACHE_LINE CONFIG_ESP32S3_DATA_CACHE_LINE_SIZE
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

app_port hardware_claim(void) {
    const oido_mapping model = oido_map_partition();
    app_port port = {
        .model = model.base,
        .model_bytes = model.bytes,
        .internal =
            take_arena(MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT | MALLOC_CAP_DMA, OIDO_INTERNAL_BYTES),
        .external = take_arena(MALLOC_CAP_SPIRAM, SIZE_MAX),
        .receive_bytes = SERIAL_RECEIVE_BYTES,
        .reset_cause = find_reset_cause(),
        .cpu_hz = CPU_HZ,
        .cycles = count_cycles,
        .feed_watchdog = feed_watchdog,
        .preload = oido_preload,
    };
    port.start_failed = port.reset_cause != RESET_NORMAL && loading_mark == LOADING_MARK;
    return port;
}
