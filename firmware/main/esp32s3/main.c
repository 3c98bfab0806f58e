/* Core 0 serves the host and takes the interrupts. Core 1 runs the engine, and is the only one to
 * use the vector unit. */
#include "esp_heap_caps.h"
#include "esp_rom_sys.h"
#include "esp_task_wdt.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "hardware.h"
#include "serial.h"

#define WORKER_CORE 1
#define WORKER_PRIORITY 5
#define WORKER_STACK_BYTES 8192

static void run_worker(void *app) {
    ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
    hardware_mark_loading(true);
    app_work(app);
    hardware_mark_loading(false);
    esp_rom_printf("oido: %s\n", app_state_text(app));
    for (;;)
        if (!app_work(app))
            vTaskDelay(1);
}

void app_main(void) {
    static StackType_t worker_stack[WORKER_STACK_BYTES];
    static StaticTask_t worker_task;

    serial_open();
    void *memory =
        heap_caps_aligned_alloc(8, app_state_bytes(), MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT);
    ESP_ERROR_CHECK(memory ? ESP_OK : ESP_ERR_NO_MEM);
    const app_port port = hardware_claim();
    app_state *app = app_create(memory, &port);
    xTaskCreateStaticPinnedToCore(run_worker, "oido", WORKER_STACK_BYTES, app, WORKER_PRIORITY,
                                  worker_stack, &worker_task, WORKER_CORE);

    ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
    for (;;) {
        if (!serial_serve(app))
            vTaskDelay(1);
        esp_task_wdt_reset();
    }
}
