/* Say "light on" or "light off". The microphone is an INMP441 with L/R at ground. */
#include <stdio.h>
#include <string.h>

#include "driver/gpio.h"
#include "driver/i2s_std.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "oido_listener.h"

enum { LIGHT = 21, WS = 4, SCK = 5, SD = 6, BLOCK = 80 };

static void capture(void *listener) {
    i2s_chan_handle_t microphone;
    const i2s_chan_config_t channel = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_0, I2S_ROLE_MASTER);
    const i2s_std_config_t format = {
        I2S_STD_CLK_DEFAULT_CONFIG(OIDO_SAMPLE_RATE),
        I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_STEREO),
        {.mclk = I2S_GPIO_UNUSED, .bclk = SCK, .ws = WS, .dout = I2S_GPIO_UNUSED, .din = SD}};
    ESP_ERROR_CHECK(i2s_new_channel(&channel, NULL, &microphone));
    ESP_ERROR_CHECK(i2s_channel_init_std_mode(microphone, &format));
    ESP_ERROR_CHECK(i2s_channel_enable(microphone));
    for (int32_t slots[BLOCK][2];;) {
        ESP_ERROR_CHECK(i2s_channel_read(microphone, slots, sizeof slots, NULL, 1000));
        int16_t samples[BLOCK];
        for (int i = 0; i < BLOCK; i++)
            samples[i] = slots[i][0] >> 16;
        oido_listener_hear(listener, samples, BLOCK);
    }
}

void app_main(void) {
    oido_engine *engine;
    const oido_status status = oido_open_flashed(128 * 1024, 6 * 1024 * 1024, &engine);
    void *memory = heap_caps_aligned_alloc(8, OIDO_LISTENER_BYTES, MALLOC_CAP_SPIRAM);
    if (status != OIDO_OK || !memory) {
        printf("The model cannot run: %s\n",
               status ? oido_status_text(status) : "no PSRAM is left");
        return;
    }
    oido_listener *listener = oido_listener_open(memory, engine, OIDO_WAIT_MS);
    xTaskCreatePinnedToCore(capture, "capture", 4096, listener, 10, NULL, 0);
    gpio_set_direction(LIGHT, GPIO_MODE_OUTPUT);
    for (oido_heard heard;; vTaskDelay(1))
        while (oido_listener_poll(listener, &heard)) {
            const char *text = heard.result.text; /* empty while the words may yet change */
            if (*text)
                printf("heard: %s\n", text);
            if (strstr(text, "light on") || strstr(text, "light off"))
                gpio_set_level(LIGHT, strstr(text, "light on") != NULL);
        }
}
