#include "arithmetic.h"

const oido_kernels oido_portable_kernels = OIDO_KERNELS_WITH(product);
