/* PIE's accumulators: ACCX, one sum of 40 bits, and QACC, a sum a lane. The chip clamps a sum that
 * does not fit, silently and in an order-dependent way; here that is a fault. */
#include "access.h"

#define Q(role) (cpu->r.q[op->role])
#define QACC_BYTES 40
#define LOW(bits) (((uint64_t)1 << (bits)) - 1)

/* Wide lane k holds the bits of narrow lanes 2k and 2k + 1. */
static void change_view(lane_sums *qacc) {
    for (int k = 0; k < 8; k++) {
        int32_t *pair = qacc->narrow + 2 * k;
        if (qacc->is_wide) {
            pair[0] = (int32_t)sign_extend((uint64_t)qacc->wide[k], 20);
            pair[1] = (int32_t)(qacc->wide[k] >> 20);
        } else {
            qacc->wide[k] = pair[1] * ((int64_t)1 << 20) + (pair[0] & (int32_t)LOW(20));
        }
    }
    qacc->is_wide = !qacc->is_wide;
}

static inline int32_t *sums_8(sim_cpu *cpu) {
    if (cpu->r.qacc.is_wide)
        change_view(&cpu->r.qacc);
    return cpu->r.qacc.narrow;
}

static inline int64_t *sums_16(sim_cpu *cpu) {
    if (!cpu->r.qacc.is_wide)
        change_view(&cpu->r.qacc);
    return cpu->r.qacc.wide;
}

static _Noreturn void clamped(sim_cpu *cpu, const char *accumulator) {
    fail(cpu, "%s saturates", accumulator);
}

/* Each row: a lane type, its bits, its products' type, its sums' type and bits, and if signed. */
#define LANE_TYPES(F)                                                                              \
    F(s8, 8, int16_t, int32_t, 20, true)                                                           \
    F(u8, 8, uint16_t, int32_t, 20, false)                                                         \
    F(s16, 16, int32_t, int64_t, 40, true)                                                         \
    F(u16, 16, uint32_t, int64_t, 40, false)

/* A sum fits if, counted from the least value, it has no bit above its width. The test is one OR a
 * lane, so that the loops compile to the host's own vector instructions. */
#define ACCUMULATE(lanes, bits, product, sum, width, is_signed)                                    \
    static inline void accumulate_##lanes(sim_cpu *cpu, const product *products) {                 \
        sum *sums = sums_##bits(cpu), excess = 0;                                                  \
        for (int i = 0; i < 128 / bits; i++) {                                                     \
            sum total = (is_signed ? sums[i] : sums[i] & (sum)LOW(width)) + (sum)products[i];      \
            excess |= total + ((sum)is_signed << (width - 1));                                     \
            sums[i] = is_signed ? total : (sum)sign_extend((uint64_t)total, width);                \
        }                                                                                          \
        if (excess >> width)                                                                       \
            clamped(cpu, "a lane of QACC");                                                        \
        cpu->total.multiply_accumulates++;                                                         \
    }                                                                                              \
    STEP(vmulas_##lanes##_qacc) {                                                                  \
        vector x = Q(x), y = Q(y);                                                                 \
        product products[128 / bits];                                                              \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            products[i] = (product)((product)x.lanes[i] * y.lanes[i]);                             \
        accumulate_##lanes(cpu, products);                                                         \
    }                                                                                              \
    STEP(vmulas_##lanes##_accx) {                                                                  \
        vector x = Q(x), y = Q(y);                                                                 \
        sum dot = 0;                                                                               \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            dot += (product)x.lanes[i] * y.lanes[i];                                               \
        int64_t total = (is_signed ? cpu->r.accx : cpu->r.accx & (int64_t)LOW(40)) + dot;          \
        if ((total + ((int64_t)is_signed << 39)) >> 40)                                            \
            clamped(cpu, "ACCX");                                                                  \
        cpu->r.accx = sign_extend((uint64_t)total, 40);                                            \
        cpu->total.multiply_accumulates++;                                                         \
    }                                                                                              \
    static void set_##lanes(sim_cpu *cpu, vector x) {                                              \
        cpu->r.qacc.is_wide = bits == 16;                                                          \
        sum *sums = sums_##bits(cpu);                                                              \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            sums[i] = x.lanes[i];                                                                  \
    }                                                                                              \
    STEP(mov_##lanes) {                                                                            \
        set_##lanes(cpu, Q(x));                                                                    \
    }                                                                                              \
    STEP(ldqa_##lanes) {                                                                           \
        vector x;                                                                                  \
        load(cpu, &x, advance(cpu, op), 16);                                                       \
        set_##lanes(cpu, x);                                                                       \
    }
LANE_TYPES(ACCUMULATE)

static void check_last_operand(sim_cpu *cpu, const sim_operands *op) {
    if (op->select)
        fail(cpu, "disputed: only 0 is documented as the last operand");
}

#define SIGNED_ONLY(bits, product, sum, shifts)                                                    \
    STEP(vsmulas_s##bits) {                                                                        \
        vector x = Q(x);                                                                           \
        product factor = Q(y).s##bits[op->select], products[128 / bits];                           \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            products[i] = (product)(x.s##bits[i] * factor);                                        \
        accumulate_s##bits(cpu, products);                                                         \
    }                                                                                              \
    STEP(srcmb_s##bits) {                                                                          \
        check_last_operand(cpu, op);                                                               \
        sum *sums = sums_##bits(cpu);                                                              \
        uint32_t shift = cpu->a[op->base] % shifts;                                                \
        vector out;                                                                                \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            out.s##bits[i] = (int##bits##_t)saturate(sums[i] >>= shift, bits);                     \
        Q(d) = out;                                                                                \
    }
SIGNED_ONLY(8, int16_t, int32_t, 32)
SIGNED_ONLY(16, int32_t, int64_t, 64)

STEP(zero_qacc) {
    (void)op;
    cpu->r.qacc = (lane_sums){.is_wide = cpu->r.qacc.is_wide};
}

/* Copies to or from QACC's packed form, in which a wide lane takes five bytes. */
static void move_packed(sim_cpu *cpu, uint32_t word, void *data, uint32_t bytes, bool write) {
    int64_t *sums = sums_16(cpu);
    uint8_t packed[QACC_BYTES + 3]; /* lanes are written 8 bytes at a time, in order */
    for (int k = 0; k < 8; k++)
        memcpy(packed + 5 * k, sums + k, 8);
    if (!write) {
        memcpy(data, packed + 4 * word, bytes);
        return;
    }
    memcpy(packed + 4 * word, data, bytes);
    for (int k = 0; k < 8; k++) {
        uint64_t lane;
        memcpy(&lane, packed + 5 * k, 8);
        sums[k] = sign_extend(lane, 40);
    }
}

#define PACKED_PARTS(F)                                                                            \
    F(load_qacc_32, 4, true)                                                                       \
    F(load_qacc_128, 16, true)                                                                     \
    F(store_qacc_32, 4, false)                                                                     \
    F(store_qacc_128, 16, false)
#define PACKED_PART(name, bytes, loads)                                                            \
    STEP(name) {                                                                                   \
        move_packed(cpu, op->select, locate(cpu, advance(cpu, op), bytes, !loads), bytes, loads);  \
    }
PACKED_PARTS(PACKED_PART)

STEP(rur_qacc) {
    move_packed(cpu, op->select, cpu->a + op->d, 4, false);
}

STEP(wur_qacc) {
    move_packed(cpu, op->select, cpu->a + op->x, 4, true);
}

STEP(zero_accx) {
    (void)op;
    cpu->r.accx = 0;
}

STEP(load_accx) {
    uint64_t bits;
    load(cpu, &bits, advance(cpu, op), 8);
    cpu->r.accx = sign_extend(bits, 40);
}

STEP(store_accx) {
    uint64_t bits = (uint64_t)cpu->r.accx & LOW(40);
    store(cpu, &bits, advance(cpu, op), 8);
}

STEP(rur_accx) {
    cpu->a[op->d] = (uint32_t)(((uint64_t)cpu->r.accx & LOW(40)) >> 32 * op->select);
}

STEP(wur_accx) {
    uint32_t shift = 32 * op->select;
    uint64_t kept = (uint64_t)cpu->r.accx & ~(LOW(32) << shift);
    cpu->r.accx = sign_extend(kept | (uint64_t)cpu->a[op->x] << shift, 40);
}

STEP(srs_accx) {
    check_last_operand(cpu, op);
    cpu->r.accx >>= cpu->a[op->base] % 64;
    cpu->a[op->d] = (uint32_t)saturate(cpu->r.accx, 32);
}

#define LISTED_FOR(lanes, ...)                                                                     \
    NAMED(vmulas_##lanes##_qacc), NAMED(vmulas_##lanes##_accx), NAMED(mov_##lanes),                \
        NAMED(ldqa_##lanes),

const named_step accumulator_steps[] = {LANE_TYPES(LISTED_FOR) PACKED_PARTS(LISTED)
                                            NAMED(vsmulas_s8),
                                        NAMED(vsmulas_s16),
                                        NAMED(srcmb_s8),
                                        NAMED(srcmb_s16),
                                        NAMED(zero_qacc),
                                        NAMED(rur_qacc),
                                        NAMED(wur_qacc),
                                        NAMED(zero_accx),
                                        NAMED(load_accx),
                                        NAMED(store_accx),
                                        NAMED(rur_accx),
                                        NAMED(wur_accx),
                                        NAMED(srs_accx),
                                        {0}};
