oido_module(engine
    HEADERS
        ${ENGINE}/include/oido.h
        ${ENGINE}/src/image_format.h
        ${ENGINE}/src/kernels.h
        ${ENGINE}/src/logarithm.h
        ${ENGINE}/src/phrases_format.h
        ${ENGINE}/kernels/host/host.h
    SOURCES ${ENGINE_SOURCES}
    INCLUDE_DIRS ${ENGINE_INCLUDE_DIRS}
    FLAGS ${OIDO_C_FLAGS})
