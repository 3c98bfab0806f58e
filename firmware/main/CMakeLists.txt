include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)

idf_component_register(
    SRCS ${APP_SOURCES} esp32s3/capture.c esp32s3/hardware.c esp32s3/main.c esp32s3/serial.c
        esp32s3/wiring.c
    PRIV_INCLUDE_DIRS app ../components/oido/src ../components/oido/esp_idf
    PRIV_REQUIRES oido esp_driver_gpio esp_driver_i2c esp_driver_i2s esp_driver_uart
        esp_driver_usb_serial_jtag esp_partition esp_psram
    LDFRAGMENTS linker.lf)
target_compile_options(${COMPONENT_LIB} PRIVATE -Wall -Wextra)
