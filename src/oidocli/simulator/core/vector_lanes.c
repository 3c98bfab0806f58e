/* PIE arithmetic within lanes. Where the manual, Espressif's QEMU and reports from boards disagree
 * on a result, asking for it is a fault. */
#include "cpu.h"

#define Q(role) (cpu->r.q[op->role])
#define COUNT(lanes) (int)(sizeof((vector *)0)->lanes / sizeof((vector *)0)->lanes[0])

/* clang-format off */
#define SIGNED_RESULTS(F, bits, wider)                                                             \
    F(vadds_s##bits, s##bits, wider, CLAMP(x + y, bits))                                           \
    F(vsubs_s##bits, s##bits, wider, CLAMP(x - y, bits))                                           \
    F(vmax_s##bits, s##bits, wider, x > y ? x : y) F(vmin_s##bits, s##bits, wider, x < y ? x : y)  \
    F(eq_s##bits, s##bits, wider, -(x == y)) F(lt_s##bits, s##bits, wider, -(x < y))               \
    F(gt_s##bits, s##bits, wider, -(x > y))

#define RESULTS(F)                                                                                 \
    SIGNED_RESULTS(F, 8, int32_t) SIGNED_RESULTS(F, 16, int32_t) SIGNED_RESULTS(F, 32, int64_t)    \
    F(andq, u32, uint32_t, x & y) F(orq, u32, uint32_t, x | y) F(xorq, u32, uint32_t, x ^ y)       \
    F(notq, u32, uint32_t, ~x) F(zero_q, u32, uint32_t, 0)

/* These must fit their lanes. Each row: lanes, a type for the exact result, its shift, its value. */
#define FITTING_RESULTS(F)                                                                         \
    F(vmul_s8, s8, int32_t, shift_amount(cpu), x * y >> shift)                                     \
    F(vmul_u8, u8, uint32_t, shift_amount(cpu), x * y >> shift)                                    \
    F(vmul_s16, s16, int32_t, shift_amount(cpu), x * y >> shift)                                   \
    F(vmul_u16, u16, uint32_t, shift_amount(cpu), x * y >> shift)                                  \
    F(vsr, s32, int32_t, shift_amount(cpu), x >> shift)                                            \
    F(vsl, s32, int64_t, shift_amount(cpu), x * ((int64_t)1 << shift))                             \
    F(vprelu_s8, s8, int32_t, AMOUNT % 32, x > 0 ? x : x * y >> shift)                             \
    F(vprelu_s16, s16, int64_t, AMOUNT % 64, x > 0 ? x : x * y >> shift)
/* clang-format on */

#define AMOUNT (cpu->a[op->base])
#define CLAMP(value, bits)                                                                         \
    ((value) > INT##bits##_MAX   ? INT##bits##_MAX                                                 \
     : (value) < INT##bits##_MIN ? INT##bits##_MIN                                                 \
                                 : (value))

static uint32_t shift_amount(sim_cpu *cpu) {
    if (cpu->r.sar > 31)
        fail(cpu, "disputed: SAR is %u, more than 31", cpu->r.sar);
    return cpu->r.sar;
}

#define RESULT(name, lanes, wider, value)                                                          \
    STEP(name) {                                                                                   \
        vector xs = Q(x), ys = Q(y), out;                                                          \
        for (int i = 0; i < COUNT(lanes); i++) {                                                   \
            wider x = xs.lanes[i], y = ys.lanes[i];                                                \
            (void)x, (void)y;                                                                      \
            out.lanes[i] = (value);                                                                \
        }                                                                                          \
        Q(d) = out;                                                                                \
    }
RESULTS(RESULT)

#define FITTING_RESULT(name, lanes, wider, amount, value)                                          \
    static vector name(sim_cpu *cpu, const sim_operands *op, vector xs, vector ys) {               \
        uint32_t shift = (amount);                                                                 \
        wider lost = 0;                                                                            \
        vector out;                                                                                \
        for (int i = 0; i < COUNT(lanes); i++) {                                                   \
            wider x = xs.lanes[i], y = ys.lanes[i], exact = (value);                               \
            (void)y, (void)op;                                                                     \
            out.lanes[i] = exact;                                                                  \
            lost |= exact ^ (wider)out.lanes[i];                                                   \
        }                                                                                          \
        if (lost)                                                                                  \
            fail(cpu, "disputed: a result overflows its lane");                                    \
        return out;                                                                                \
    }                                                                                              \
    STEP(name) {                                                                                   \
        Q(d) = name(cpu, op, Q(x), Q(y));                                                          \
    }
FITTING_RESULTS(FITTING_RESULT)

#define RELU(bits)                                                                                 \
    STEP(vrelu_s##bits) {                                                                          \
        vector slopes;                                                                             \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            slopes.u##bits[i] = (uint##bits##_t)cpu->a[op->x];                                     \
        if (slopes.s##bits[0] < 0)                                                                 \
            fail(cpu, "disputed: a negative multiplier");                                          \
        Q(d) = vprelu_s##bits(cpu, op, Q(d), slopes);                                              \
    }
RELU(8)
RELU(16)

#define SHUFFLES(bits)                                                                             \
    STEP(vzip_##bits) {                                                                            \
        vector lo = Q(lo), hi = Q(hi);                                                             \
        uint##bits##_t both[256 / bits];                                                           \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            both[2 * i] = lo.u##bits[i], both[2 * i + 1] = hi.u##bits[i];                          \
        memcpy(&Q(lo), both, 16);                                                                  \
        memcpy(&Q(hi), both + 128 / bits, 16);                                                     \
    }                                                                                              \
    STEP(vunzip_##bits) {                                                                          \
        vector even, odd;                                                                          \
        uint##bits##_t both[256 / bits];                                                           \
        memcpy(both, &Q(lo), 16);                                                                  \
        memcpy(both + 128 / bits, &Q(hi), 16);                                                     \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            even.u##bits[i] = both[2 * i], odd.u##bits[i] = both[2 * i + 1];                       \
        Q(lo) = even, Q(hi) = odd;                                                                 \
    }
SHUFFLES(8)
SHUFFLES(16)
SHUFFLES(32)

/* Bit 0 of `select` picks a half and bit 1 conjugates x. Boards were seen to wrap here. */
STEP(cmul_s16) {
    if (op->d == op->x || op->d == op->y)
        fail(cpu, "disputed: the result's register is also a source");
    uint32_t shift = shift_amount(cpu);
    for (int first = 4 * (op->select & 1), i = first; i < first + 4; i += 2) {
        int64_t real = Q(x).s16[i], imaginary = Q(x).s16[i + 1] * (op->select & 2 ? -1 : 1);
        Q(d).u16[i] = (uint16_t)((real * Q(y).s16[i] - imaginary * Q(y).s16[i + 1]) >> shift);
        Q(d).u16[i + 1] = (uint16_t)((real * Q(y).s16[i + 1] + imaginary * Q(y).s16[i]) >> shift);
    }
}

/* Four sums, then four differences, of lanes 4 apart or, if `close`, 2 apart. */
static vector butterflies(vector in, bool close) {
    vector out;
    for (int i = 0; i < 4; i++) {
        int first = close ? i + (i & 2) : i, second = first + (close ? 2 : 4);
        out.u16[i] = (uint16_t)(in.u16[first] + in.u16[second]);
        out.u16[4 + i] = (uint16_t)(in.u16[first] - in.u16[second]);
    }
    return out;
}

STEP(butterflies) {
    vector x = Q(x), y = Q(y);
    Q(d) = butterflies(x, op->select);
    Q(m) = butterflies(y, op->select);
}

const named_step lane_steps[] = {RESULTS(LISTED) FITTING_RESULTS(LISTED) NAMED(vrelu_s8),
                                 NAMED(vrelu_s16),
                                 NAMED(vzip_8),
                                 NAMED(vzip_16),
                                 NAMED(vzip_32),
                                 NAMED(vunzip_8),
                                 NAMED(vunzip_16),
                                 NAMED(vunzip_32),
                                 NAMED(cmul_s16),
                                 NAMED(butterflies),
                                 {0}};
