# The board's firmware. `oido build` runs this project; so does `idf.py build`.
cmake_minimum_required(VERSION 3.16)

set(COMPONENTS main) # and what it requires: no Wi-Fi, no Bluetooth
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
# `oido flash` knows its own firmware by this name.
project(oido VERSION 0.1.0)

# The example is linked here too, from the same libraries: its app_main takes the place of ours.
add_executable(light.elf examples/light/main/light.c)
idf_build_get_property(options COMPILE_OPTIONS)
idf_build_get_property(definitions COMPILE_DEFINITIONS)
target_compile_options(light.elf PRIVATE ${options})
target_compile_definitions(light.elf PRIVATE ${definitions})
foreach(property LINK_LIBRARIES LINK_OPTIONS LINK_DEPENDS)
    get_target_property(value oido.elf ${property})
    list(FILTER value EXCLUDE REGEX "--Map=|--cref")
    set_property(TARGET light.elf PROPERTY ${property} "${value}")
endforeach()
add_dependencies(light.elf oido.elf)
