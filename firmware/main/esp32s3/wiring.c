#include "wiring.h"

#include "driver/gpio.h"
#include "driver/i2c_master.h"
#include "esp_partition.h"
#include "esp_rom_sys.h"

#define DISPLAY_ADDRESS 0x3C /* or the next, by a jumper */
#define DISPLAY_HZ 400000
#define DISPLAY_WAIT_MS 20
#define DISPLAY_START_MS 100 /* a module's reset circuit may outlast the chip's */

static i2c_master_dev_handle_t display_device;

const board_settings *wiring_find_settings(void) {
    static board_settings settings;
    const esp_partition_t *partition = esp_partition_find_first(
        ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY, SETTINGS_PARTITION);
    if (!partition || esp_partition_read(partition, 0, &settings, sizeof settings) != ESP_OK)
        return NULL;
    return settings_are_sound(&settings) ? &settings : NULL;
}

void wiring_set_pin(uint32_t pin, bool high) {
    static uint64_t outputs;
    gpio_set_level(pin, high);
    if (!(outputs >> pin & 1))
        gpio_config(&(gpio_config_t){.pin_bit_mask = 1ull << pin, .mode = GPIO_MODE_OUTPUT});
    outputs |= 1ull << pin;
}

bool wiring_open_display(const board_settings *settings) {
    if (!settings || settings->sda == NO_PIN)
        return false;
    const i2c_master_bus_config_t config = {.i2c_port = I2C_NUM_0,
                                            .sda_io_num = settings->sda,
                                            .scl_io_num = settings->scl,
                                            .clk_source = I2C_CLK_SRC_DEFAULT,
                                            .glitch_ignore_cnt = 7,
                                            .flags.enable_internal_pullup = true};
    i2c_master_bus_handle_t bus;
    if (i2c_new_master_bus(&config, &bus) != ESP_OK)
        return false;
    esp_rom_delay_us(DISPLAY_START_MS * 1000);
    for (uint16_t address = DISPLAY_ADDRESS; address <= DISPLAY_ADDRESS + 1; address++) {
        const i2c_device_config_t device = {.dev_addr_length = I2C_ADDR_BIT_LEN_7,
                                            .device_address = address,
                                            .scl_speed_hz = DISPLAY_HZ};
        if (i2c_master_probe(bus, address, DISPLAY_WAIT_MS) == ESP_OK)
            return i2c_master_bus_add_device(bus, &device, &display_device) == ESP_OK;
    }
    esp_rom_printf("oido: the display does not answer\n");
    return false;
}

void wiring_draw(const uint8_t *data, size_t bytes) {
    i2c_master_transmit(display_device, data, bytes, DISPLAY_WAIT_MS);
}
