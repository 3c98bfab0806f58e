idf_component_register(
    SRCS light.c
    PRIV_REQUIRES oido esp_driver_gpio esp_driver_i2s esp_psram)
