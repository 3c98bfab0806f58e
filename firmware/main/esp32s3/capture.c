#include "capture.h"

#include "driver/gpio.h"
#include "driver/i2s_pdm.h"
#include "driver/i2s_std.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

/* 40 ms in all. Nothing on this core outranks the task for that long. */
#define BUFFER_FRAMES 80
#define BUFFERS 8
#define PRIORITY 10
#define STACK_BYTES 2560

static i2s_chan_handle_t channel;
static bool is_pdm;
static volatile uint32_t buffers_missed;

static IRAM_ATTR bool on_overflow(i2s_chan_handle_t handle, i2s_event_data_t *event, void *user) {
    (void)handle, (void)event, (void)user;
    buffers_missed = buffers_missed + 1;
    return false;
}

/* Both read two slots, since the wiring of a microphone decides which one it drives. */
static esp_err_t use_i2s(const board_settings *settings) {
    const i2s_std_config_t config = {.clk_cfg = I2S_STD_CLK_DEFAULT_CONFIG(OIDO_SAMPLE_RATE),
                                     .slot_cfg = I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(
                                         I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_STEREO),
                                     .gpio_cfg = {.mclk = I2S_GPIO_UNUSED,
                                                  .bclk = settings->clock,
                                                  .ws = settings->word_select,
                                                  .dout = I2S_GPIO_UNUSED,
                                                  .din = settings->data}};
    return i2s_channel_init_std_mode(channel, &config);
}

static esp_err_t use_pdm(const board_settings *settings) {
    const i2s_pdm_rx_config_t config = {
        .clk_cfg = I2S_PDM_RX_CLK_DEFAULT_CONFIG(OIDO_SAMPLE_RATE),
        .slot_cfg = I2S_PDM_RX_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_16BIT, I2S_SLOT_MODE_STEREO),
        .gpio_cfg = {.clk = settings->clock, .din = settings->data}};
    return i2s_channel_init_pdm_rx_mode(channel, &config);
}

microphone_status capture_open(const board_settings *settings) {
    if (!settings)
        return MICROPHONE_NO_SETTINGS;
    if (settings->clock == NO_PIN)
        return MICROPHONE_NONE;
    is_pdm = settings->word_select == NO_PIN;
    /* Only I2S0 turns PDM into samples. */
    i2s_chan_config_t config = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_0, I2S_ROLE_MASTER);
    config.dma_desc_num = BUFFERS;
    config.dma_frame_num = BUFFER_FRAMES;
    const i2s_event_callbacks_t callbacks = {.on_recv_q_ovf = on_overflow};
    if (i2s_new_channel(&config, NULL, &channel) != ESP_OK ||
        (is_pdm ? use_pdm(settings) : use_i2s(settings)) != ESP_OK ||
        i2s_channel_register_event_callback(channel, &callbacks, NULL) != ESP_OK) {
        channel = NULL;
        return MICROPHONE_FAILED;
    }
    /* Nothing drives the line in the other slot, or when the microphone is missing. */
    gpio_set_pull_mode(settings->data, GPIO_PULLDOWN_ONLY);
    return MICROPHONE_ON;
}

static void run_capture(void *app) {
    static union {
        int32_t wide[2 * BUFFER_FRAMES];
        int16_t narrow[2 * BUFFER_FRAMES];
    } slots;
    uint32_t missed_told = 0;
    ESP_ERROR_CHECK(i2s_channel_enable(channel));
    for (;;) {
        /* One whole buffer a read: when it runs late, the driver drops the rest of a part. */
        size_t bytes;
        if (i2s_channel_read(channel, &slots, is_pdm ? sizeof slots.narrow : sizeof slots.wide,
                             &bytes, 1000) != ESP_OK) {
            vTaskDelay(1);
            continue;
        }
        for (int i = 2 * BUFFER_FRAMES - 1; is_pdm && i >= 0; i--)
            slots.wide[i] = slots.narrow[i] * 65536;
        const uint32_t missed = buffers_missed;
        app_miss(app, (missed - missed_told) * BUFFER_FRAMES);
        missed_told = missed;
        app_hear(app, slots.wide, BUFFER_FRAMES);
    }
}

void capture_start(app_state *app) {
    static StackType_t stack[STACK_BYTES];
    static StaticTask_t task;
    if (channel)
        xTaskCreateStaticPinnedToCore(run_capture, "capture", STACK_BYTES, app, PRIORITY, stack,
                                      &task, xPortGetCoreID());
}
