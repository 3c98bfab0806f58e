/* Core 0 serves the host, reads the microphone and takes the interrupts. Core 1 runs the engine,
 * and is the only one to use the vector unit. */
#include "capture.h"
#include "esp_heap_caps.h"
#include "esp_rom_sys.h"
#include "esp_task_wdt.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "hardware.h"
#include "serial.h"
#include "wiring.h"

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
    const board_settings *settings = wiring_find_settings();
    const microphone_status microphone = capture_open(settings);
    const bool has_display = wiring_open_display(settings);
    void *memory =
        heap_caps_aligned_alloc(8, app_state_bytes(), MALLOC_CAP_INTERNAL | MALLOC_CAP_8BIT);
    ESP_ERROR_CHECK(memory ? ESP_OK : ESP_ERR_NO_MEM);
    app_port port = hardware_claim();
    port.settings = settings;
    port.microphone = microphone;
    port.set_pin = wiring_set_pin;
    port.print = serial_print;
    port.draw = has_display ? wiring_draw : NULL;
    app_state *app = app_create(memory, &port);
    capture_start(app);
    xTaskCreateStaticPinnedToCore(run_worker, "oido", WORKER_STACK_BYTES, app, WORKER_PRIORITY,
                                  worker_stack, &worker_task, WORKER_CORE);

    ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
    for (;;) {
        if (!serial_serve(app))
            vTaskDelay(1);
        app_attend(app, xTaskGetTickCount() * portTICK_PERIOD_MS);
        esp_task_wdt_reset();
    }
}
