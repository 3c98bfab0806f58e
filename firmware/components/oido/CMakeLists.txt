include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)

idf_component_register(
    SRCS ${OIDO_SOURCES} ${OIDO_ESP32S3_SOURCES} esp_idf/flashed.c
    INCLUDE_DIRS include
    PRIV_INCLUDE_DIRS ${OIDO_INCLUDE_DIRS}
    PRIV_REQUIRES esp_partition
    REQUIRED_IDF_TARGETS esp32s3
    LDFRAGMENTS linker.lf)
target_compile_definitions(${COMPONENT_LIB} PRIVATE OIDO_ESP32S3)
# At full speed whatever the application's own optimisation level.
target_compile_options(${COMPONENT_LIB} PRIVATE -O2 ${OIDO_C_FLAGS})
