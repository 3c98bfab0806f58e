set(CORE src/oidocli/simulator/core)
oido_module(simulator
    HEADERS ${CORE}/core.h
    SOURCES ${CORE}/run.c ${CORE}/pipeline.c ${CORE}/access.c ${CORE}/cache.c ${CORE}/windows.c
            ${CORE}/control.c ${CORE}/integer.c ${CORE}/floating_point.c
            ${CORE}/vector_transfers.c ${CORE}/vector_lanes.c ${CORE}/vector_sums.c
    INCLUDE_DIRS ${CORE})
