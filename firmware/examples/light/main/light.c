/* Hold BOOT, say "light on" or "light off", and let go. The microphone is an INMP441. */
#include <stdio.h>
#include <string.h>

#include "driver/gpio.h"
#include "driver/i2s_std.h"
#include "esp_heap_caps.h"
#include "esp_partition.h"
#include "oido.h"

enum { BUTTON = 0, LIGHT = 21, WS = 4, SCK = 5, SD = 6, BLOCK = 160 };

static oido_arena take(size_t bytes, uint32_t memory) {
    void *base = heap_caps_malloc(bytes, memory | MALLOC_CAP_8BIT);
    return (oido_arena){base, base ? bytes : 0};
}

static void act_on_results(oido_engine *engine) {
    for (oido_result result; oido_poll(engine, &result);) {
        printf("heard: %s\n", result.text);
        if (strstr(result.text, "light on") || strstr(result.text, "light off"))
            gpio_set_level(LIGHT, strstr(result.text, "light on") != NULL);
    }
}

void app_main(void) {
    const esp_partition_t *part =
        esp_partition_find_first(ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, "oido_model");
    const void *image;
    esp_partition_mmap_handle_t map;
    ESP_ERROR_CHECK(esp_partition_mmap(part, 0, part->size, ESP_PARTITION_MMAP_DATA, &image, &map));
    const oido_config config = {.internal = take(128 * 1024, MALLOC_CAP_INTERNAL),
                                .external = take(7 * 1024 * 1024, MALLOC_CAP_SPIRAM)};
    oido_engine *engine;
    const oido_status status = oido_open(image, part->size, &config, &engine);
    if (status != OIDO_OK) {
        printf("The model cannot run: %s\n", oido_status_text(status));
        return;
    }

    i2s_chan_handle_t microphone;
    const i2s_chan_config_t channel = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_AUTO, I2S_ROLE_MASTER);
    const i2s_std_config_t format = {
        I2S_STD_CLK_DEFAULT_CONFIG(OIDO_SAMPLE_RATE),
        I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_STEREO),
        {.mclk = I2S_GPIO_UNUSED, .bclk = SCK, .ws = WS, .dout = I2S_GPIO_UNUSED, .din = SD}};
    ESP_ERROR_CHECK(i2s_new_channel(&channel, NULL, &microphone));
    ESP_ERROR_CHECK(i2s_channel_init_std_mode(microphone, &format));
    ESP_ERROR_CHECK(i2s_channel_enable(microphone));
    gpio_set_direction(BUTTON, GPIO_MODE_INPUT);
    gpio_set_direction(LIGHT, GPIO_MODE_OUTPUT);

    for (bool held = false, was_held = false;; was_held = held) {
        int32_t slots[BLOCK][2]; /* with L/R at ground, the left one has the sound */
        ESP_ERROR_CHECK(i2s_channel_read(microphone, slots, sizeof slots, NULL, 1000));
        held = gpio_get_level(BUTTON) == 0;
        int16_t samples[BLOCK];
        for (int i = 0; i < BLOCK; i++)
            samples[i] = slots[i][0] >> 16;
        for (size_t taken = 0; held && taken < BLOCK; act_on_results(engine))
            taken += oido_push(engine, samples + taken, BLOCK - taken);
        if (was_held && !held) {
            oido_finish(engine);
            act_on_results(engine);
        }
    }
}
