# The C that runs on the host, as extension modules of oidocli.native. ESP-IDF builds firmware/.
cmake_minimum_required(VERSION 3.20)
project(oido LANGUAGES C)

set(OIDO_MODULES engine application simulator CACHE STRING "Which of native/*.cmake to build")
option(OIDO_DEVELOP "Warnings are errors, and modules are put in src/oidocli/native" OFF)
set(OIDO_PREBUILT ${PROJECT_SOURCE_DIR}/prebuilt CACHE PATH "What tools/prebuild.py made, if it ran")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

include(native/module.cmake)
foreach(module IN LISTS OIDO_MODULES)
    include(native/${module}.cmake)
endforeach()

# oidocli.paths.bundled finds these.
install(DIRECTORY profiles firmware DESTINATION oidocli/bundled
    REGEX "/(build|managed_components|sdkconfig|sdkconfig\\.old)$" EXCLUDE)
if(EXISTS ${OIDO_PREBUILT})
    install(DIRECTORY ${OIDO_PREBUILT}/ DESTINATION oidocli/bundled/prebuilt)
endif()
