#include "host.h"

#include <stddef.h>

const oido_kernels *oido_host_kernels(int32_t rank) {
#ifdef OIDO_X86
    if (rank == 1 && __builtin_cpu_supports("avx2"))
        return &oido_avx2_kernels;
    if (rank == 2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vnni"))
        return &oido_avx512_kernels;
#endif
    return rank == 0 ? &oido_portable_kernels : NULL;
}

const oido_kernels *oido_fastest_kernels(void) {
    int32_t rank = 0;
    while (oido_host_kernels(rank + 1))
        rank++;
    return oido_host_kernels(rank);
}
