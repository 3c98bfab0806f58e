/* Compares each vector kernel with its portable twin, on the chip itself. The kernels were written
 * from the chip's manual, so this is where a misreading of it shows.
 *
 * A trial draws arguments within the kernel's contract, leaning to the extremes, and calls it. Each
 * runs twice from one seed, once with each set. */
#include "image_format.h"
#include "kernels.h"
#include "memory.h"

#define ROUNDS 32 /* one for each shift */
#define OUTPUTS 320

typedef struct {
    union {
        struct {
            int16_t a[1024], b[512], c[512], d[64];
        };
        struct {
            float samples[OIDO_WINDOW_SAMPLES];
            oido_spectrum_scratch scratch;
        };
    };
    _Alignas(16) int16_t out[OUTPUTS];
    int16_t expected[OUTPUTS];
    const oido_spectrum *spectrum;
    int32_t mels;
    uint32_t state;
    int32_t round, length;
} trial;
_Static_assert(sizeof(trial) <= OIDO_KERNEL_CHECK_BYTES, "the plan must hold a trial");
_Static_assert(OIDO_MAX_MELS * sizeof(float) <= OUTPUTS * sizeof(int16_t), "and its energies");

/* The high half of a linear congruential generator. */
OIDO_OUT_OF_LINE int32_t draw(trial *t, int32_t low, int32_t high) {
    t->state = t->state * 1664525 + 1013904223;
    return low + (int32_t)((t->state >> 16) * (uint32_t)(high - low + 1) >> 16);
}

/* A quarter are the ends of the range, and a quarter are small. */
OIDO_OUT_OF_LINE int32_t lean(trial *t, int32_t low, int32_t high) {
    const int32_t value = draw(t, low, high), kind = t->state >> 12 & 7;
    return kind == 0 ? low : kind == 1 ? high : kind < 4 ? oido_max(value >> 6, low) : value;
}

/* In every fourth round an array is all one end of its range, which gives the largest sums. */
static void *fill(trial *t, void *values, int32_t count, int32_t low, int32_t high, size_t size) {
    if (t->round % 4 == 3)
        low = high = draw(t, 0, 1) ? low : high;
    for (int32_t i = 0; i < count; i++) {
        if (size == sizeof(int8_t))
            ((int8_t *)values)[i] = (int8_t)lean(t, low, high);
        else
            ((int16_t *)values)[i] = (int16_t)lean(t, low, high);
    }
    return values;
}

static int8_t *bytes(trial *t, void *values, int32_t count, int32_t low, int32_t high) {
    return fill(t, values, count, low, high, sizeof(int8_t));
}

static int16_t *within(trial *t, int16_t *values, int32_t count, int32_t low, int32_t high) {
    return fill(t, values, count, low, high, sizeof(int16_t));
}

static int16_t *any(trial *t, int16_t *values, int32_t count) {
    return within(t, values, count, INT16_MIN, INT16_MAX);
}

static int32_t try_mel_energies(const oido_kernels *set, trial *t) {
    if (t->round % 8 != 0) /* it has no shifts to cover, and is the slowest */
        return 0;
    for (int32_t i = 0; i < OIDO_WINDOW_SAMPLES; i++)
        t->samples[i] = (float)(lean(t, INT16_MIN, INT16_MAX) >> t->round / 2);
    set->mel_energies(&t->scratch, t->samples, t->spectrum, t->mels);
    memcpy(t->out, t->scratch.energies, (size_t)t->mels * sizeof(float));
    return 0;
}

static int32_t try_product(const oido_kernels *set, trial *t) {
    oido_product p = {.rows = 1 + t->round % 9, .outputs = t->out};
    p.groups = draw(t, 1, 2);
    p.terms = OIDO_LANES * draw(t, 1, 4);
    const int32_t width = p.groups * OIDO_LANES;
    const int32_t most = oido_min(OIDO_LANE_LIMIT / 128 / p.terms, 127);
    p.weights = bytes(t, t->a, width * p.terms, -128, 127);
    p.inputs = bytes(t, t->b, p.rows * p.terms, -most, most);
    p.gains = within(t, t->d, width, 0, INT16_MAX);
    p.addends = any(t, t->round % 2 ? t->out : t->c, p.rows * width);
    oido_multiplier *multipliers = (oido_multiplier *)(t->d + 2 * OIDO_LANES);
    for (int32_t row = 0; row < p.rows; row++)
        multipliers[row] =
            (oido_multiplier){(int16_t)lean(t, 0, INT16_MAX), (int16_t)((t->round + row) % 32)};
    p.multipliers = multipliers;
    p.output_stride = p.addend_stride = 2 * width;
    p.weight_group_stride = OIDO_LANES * p.terms;
    p.gain_group_stride = p.addend_group_stride = 2 * OIDO_LANES;
    set->product(&p);
    return 0;
}

static int32_t try_unpack(const oido_kernels *set, trial *t) {
    const int32_t count = 2 * t->length;
    set->unpack((int8_t *)t->out, (uint8_t *)bytes(t, t->a, count, -128, 127), count);
    return 0;
}

static int32_t try_gate(const oido_kernels *set, trial *t) {
    oido_gating g = {.outputs = t->out, .width = t->length, .shift = t->round};
    g.rows = draw(t, 1, 2);
    g.gate_bits = lean(t, 0, OIDO_MAX_GATE_BITS);
    g.values = any(t, t->a, g.rows * g.width);
    g.gates = any(t, t->b, g.rows * g.width);
    g.gains = within(t, t->c, g.width, 0, OIDO_MAX_GATE_GAIN);
    set->gate(&g);
    return 0;
}

static int32_t try_depthwise(const oido_kernels *set, trial *t) {
    oido_depthwise d = {.outputs = t->out, .width = OIDO_LANES, .shift = t->round};
    d.rows = draw(t, 1, 3);
    d.taps = t->round % 8 == 7 ? 31 : 1 + 2 * draw(t, 1, 3);
    d.inputs = any(t, t->a, (d.rows + d.taps) * d.width);
    d.weights = any(t, t->b, (d.taps + 1) * d.width);
    set->depthwise(&d);
    return 0;
}

static int32_t try_convolve_patches(const oido_kernels *set, trial *t) {
    const int32_t rows = draw(t, 1, 3);
    any(t, t->a, rows * OIDO_LANES);
    any(t, t->b, OIDO_LANES * OIDO_PATCH_TERMS);
    set->convolve_patches(t->out, t->a, t->b, rows, OIDO_LANES, t->round);
    return 0;
}

/* These would hide the rest of an array behind an end of the range, so that end moves. */
static int16_t *spiked(trial *t) {
    const int32_t most = INT16_MAX >> t->round % 8;
    within(t, t->a, t->length, -most, t->round % 3 ? most : 0);
    const int32_t place = draw(t, 0, t->length - 1);
    t->a[place] = (int16_t)lean(t, INT16_MIN, INT16_MAX);
    return t->a;
}

static int32_t try_highest(const oido_kernels *set, trial *t) {
    return set->highest(spiked(t), t->length);
}

static int32_t try_peak(const oido_kernels *set, trial *t) {
    return set->peak(spiked(t), t->length);
}

static int32_t try_moments(const oido_kernels *set, trial *t) {
    const int32_t length = t->round % 16 == 15 ? OIDO_MOMENTS_LIMIT : t->length;
    oido_moments moments = {0, 0};
    set->moments(any(t, t->a, length), length, &moments);
    memcpy(t->out, &moments.squares, sizeof moments.squares);
    return moments.sum;
}

static int32_t try_normalize(const oido_kernels *set, trial *t) {
    const oido_multiplier by = {(int16_t)lean(t, 0, INT16_MAX), (int16_t)t->round};
    any(t, t->a, t->length);
    within(t, t->b, 2 * t->length, -INT16_MAX, INT16_MAX);
    set->normalize(t->out, t->a, t->b, t->length, lean(t, INT16_MIN, INT16_MAX), &by);
    return 0;
}

static int32_t try_add_scaled(const oido_kernels *set, trial *t) {
    any(t, t->out, t->length);
    any(t, t->a, t->length);
    set->add_scaled(t->out, t->a, t->length, lean(t, -INT16_MAX, INT16_MAX),
                    oido_max(t->round, 15));
    return 0;
}

static int32_t try_rectify(const oido_kernels *set, trial *t) {
    any(t, t->out, t->length);
    set->rectify(t->out, t->length, lean(t, INT16_MIN, INT16_MAX));
    return 0;
}

static int32_t try_narrow(const oido_kernels *set, trial *t) {
    const int32_t mantissa = lean(t, 1, INT16_MAX);
    const int32_t most = oido_min((32639 << oido_min(t->round, 16)) / mantissa, INT16_MAX);
    within(t, t->a, t->length, -most, most);
    return set->narrow((int8_t *)t->out, t->a, t->length, mantissa, t->round);
}

static int32_t try_high_bytes(const oido_kernels *set, trial *t) {
    const int32_t stride = OIDO_LANES * draw(t, 1, 3);
    set->high_bytes((int8_t *)t->out, stride, any(t, t->a, t->length), t->length);
    return 0;
}

static int32_t try_exponentiate(const oido_kernels *set, trial *t) {
    const int32_t top = lean(t, INT16_MIN, INT16_MAX), depth = t->round % 5 ? 1500 : UINT16_MAX;
    within(t, t->out, t->length, 0, oido_min(top - INT16_MIN, depth));
    for (int32_t i = 0; i < t->length; i++)
        t->out[i] = (int16_t)(top - (uint16_t)t->out[i]);
    return set->exponentiate(t->out, t->length, top);
}

static int32_t try_narrow_weights(const oido_kernels *set, trial *t) {
    within(t, t->a, t->length, 0, INT16_MAX);
    return set->narrow_weights((int8_t *)t->out, t->a, t->length, lean(t, 0, 32512));
}

static int32_t try_spread(const oido_kernels *set, trial *t) {
    const int32_t reach = OIDO_LANES * draw(t, 1, 2);
    any(t, t->a, 2 * (reach + OIDO_FAR_ENTRIES));
    set->spread(t->out, 2 * t->length, t->a, -3 * t->round, reach);
    return 0;
}

typedef int32_t attempt(const oido_kernels *set, trial *t);

static int32_t run(attempt *try_kernel, const oido_kernels *set, trial *t) {
    t->state = (uint32_t)t->round * 2654435761u;
    t->length = OIDO_LANES * draw(t, 1, 5);
    memset(t->out, 0x5A, sizeof t->out); /* so that a write past the outputs shows too */
    return try_kernel(set, t);
}

OIDO_OUT_OF_LINE bool agrees(attempt *try_kernel, const oido_kernels *set, trial *t) {
    for (t->round = 0; t->round < ROUNDS; t->round++) {
        const int32_t expected = run(try_kernel, &oido_portable_kernels, t);
        memcpy(t->expected, t->out, sizeof t->out);
        if (run(try_kernel, set, t) != expected ||
            __builtin_memcmp(t->out, t->expected, sizeof t->out) != 0)
            return false;
    }
    return true;
}

uint32_t oido_check_kernels(oido_kernels *set, void *memory, const oido_spectrum *spectrum,
                            int32_t mels) {
    trial *t = memory;
    t->spectrum = spectrum;
    t->mels = mels;
    uint32_t fallen = 0;
#define CHECK(name)                                                                                \
    if (!agrees(try_##name, set, t)) {                                                             \
        set->name = oido_portable_kernels.name;                                                    \
        fallen |= 1u << offsetof(oido_kernels, name) / sizeof set->name;                           \
    }
    OIDO_EACH_KERNEL(CHECK)
    return fallen;
}
