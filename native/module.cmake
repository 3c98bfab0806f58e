# oido_module(NAME HEADERS ... SOURCES ... INCLUDE_DIRS ... FLAGS ...) builds oidocli.native.NAME.
# Python sees all that HEADERS declare. Paths are absolute, or relative to the project's root.
function(oido_module name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;SOURCES;INCLUDE_DIRS;FLAGS")
    set(generator ${PROJECT_SOURCE_DIR}/native/generate_binding.py)
    set(binding ${PROJECT_BINARY_DIR}/${name}_binding.c)
    add_custom_command(
        OUTPUT ${binding}
        COMMAND Python::Interpreter ${generator} oidocli.native.${name} ${binding}
            --compiler ${CMAKE_C_COMPILER} --headers ${arg_HEADERS} --include ${arg_INCLUDE_DIRS}
        DEPENDS ${generator}
        DEPFILE ${binding}.d
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        VERBATIM)

    Python_add_library(${name} MODULE WITH_SOABI ${binding} ${arg_SOURCES})
    target_include_directories(${name} PRIVATE ${arg_INCLUDE_DIRS})
    if(MSVC)
        target_compile_options(${name} PRIVATE /experimental:c11atomics)
    else()
        target_compile_options(${name} PRIVATE -O3 -Wall -Wextra ${arg_FLAGS}
            $<$<BOOL:${OIDO_DEVELOP}>:-Werror>)
        set_source_files_properties(${binding} PROPERTIES COMPILE_OPTIONS "-O1;-w")
    endif()

    install(TARGETS ${name} LIBRARY DESTINATION oidocli/native)
    if(OIDO_DEVELOP)
        # Renamed into place, so that a running Python keeps the module that it has loaded.
        set(placed ${PROJECT_SOURCE_DIR}/src/oidocli/native/$<TARGET_FILE_NAME:${name}>)
        add_custom_target(place_${name} ALL
            COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${name}> ${name}.copy
            COMMAND ${CMAKE_COMMAND} -E rename ${name}.copy ${placed}
            VERBATIM)
    endif()
endfunction()

# The engine's own list of files, as the host builds it.
set(ENGINE ${PROJECT_SOURCE_DIR}/firmware/components/oido)
set(OIDO_INCLUDE_DIRS include)
include(${ENGINE}/sources.cmake)
set(ENGINE_SOURCES ${OIDO_SOURCES} ${OIDO_HOST_SOURCES})
list(TRANSFORM ENGINE_SOURCES PREPEND ${ENGINE}/)
list(TRANSFORM OIDO_INCLUDE_DIRS PREPEND ${ENGINE}/ OUTPUT_VARIABLE ENGINE_INCLUDE_DIRS)
