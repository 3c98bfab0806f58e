/* The kernel set for the ESP32-S3's vector instructions (PIE). */
#include "kernels.h"

#include "layout.h"

#include <stddef.h>

#define AT(type, prefix, field) (offsetof(type, field) == prefix##_##field)
#define PRODUCT(field) AT(oido_product, PRODUCT, field)
#define GATING(field) AT(oido_gating, GATING, field)
#define DEPTHWISE(field) AT(oido_depthwise, DEPTHWISE, field)
_Static_assert(PRODUCT(inputs) && PRODUCT(multipliers) && PRODUCT(weights) && PRODUCT(gains) &&
                   PRODUCT(addends) && PRODUCT(outputs) && PRODUCT(rows) && PRODUCT(groups) &&
                   PRODUCT(terms) && PRODUCT(output_stride) && PRODUCT(addend_stride) &&
                   PRODUCT(weight_group_stride) && PRODUCT(gain_group_stride) &&
                   PRODUCT(addend_group_stride),
               "layout.h");
_Static_assert(GATING(values) && GATING(gates) && GATING(gains) && GATING(outputs) &&
                   GATING(rows) && GATING(width) && GATING(gate_bits) && GATING(shift),
               "layout.h");
_Static_assert(DEPTHWISE(inputs) && DEPTHWISE(weights) && DEPTHWISE(outputs) && DEPTHWISE(rows) &&
                   DEPTHWISE(width) && DEPTHWISE(taps) && DEPTHWISE(shift),
               "layout.h");
_Static_assert(AT(oido_moments, MOMENTS, squares) && AT(oido_moments, MOMENTS, sum) &&
                   FAR_ENTRIES == OIDO_FAR_ENTRIES && MAX_GATE_BITS == OIDO_MAX_GATE_BITS,
               "layout.h");

_Static_assert(AT(oido_spectrum, SPECTRUM, window) && AT(oido_spectrum, SPECTRUM, twiddles) &&
                   AT(oido_spectrum, SPECTRUM, log_guard) &&
                   sizeof(oido_spectrum) == SPECTRUM_END &&
                   AT(oido_spectrum_scratch, SCRATCH, second) &&
                   AT(oido_spectrum_scratch, SCRATCH, power),
               "layout.h");

/* Each is in assembly, with the type that the table gives it. */
#define DECLARE(name) __typeof__(*((oido_kernels *)0)->name) oido_pie_##name;
#define LIST(name) .name = oido_pie_##name,
OIDO_EACH_KERNEL(DECLARE)

static const oido_kernels pie_kernels = {OIDO_EACH_KERNEL(LIST)};

const oido_kernels *oido_fastest_kernels(void) {
    return &pie_kernels;
}
