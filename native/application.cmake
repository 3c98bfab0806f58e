# The firmware's application and the engine under it: the virtual board, and the client's codec.
set(MAIN ${PROJECT_SOURCE_DIR}/firmware/main)
include(${MAIN}/sources.cmake)
list(TRANSFORM APP_SOURCES PREPEND ${MAIN}/)

oido_module(application
    HEADERS ${MAIN}/app/app.h
    SOURCES ${APP_SOURCES} ${ENGINE_SOURCES}
    INCLUDE_DIRS ${MAIN}/app ${ENGINE}/src ${ENGINE_INCLUDE_DIRS}
    FLAGS ${OIDO_C_FLAGS})
