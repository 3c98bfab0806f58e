/* Faster kernel sets for the computers that people evaluate on. Others run the portable set. */
#ifndef OIDO_HOST_KERNELS_H
#define OIDO_HOST_KERNELS_H

#include "kernels.h"

#if defined(__x86_64__) && defined(__GNUC__)
#define OIDO_X86 1
extern const oido_kernels oido_avx2_kernels, oido_avx512_kernels;
#endif

/* The sets that this processor runs, from the portable one at 0 to the fastest; then NULL. */
const oido_kernels *oido_host_kernels(int32_t rank);

#endif
