/* PIE loads, stores and byte moves. The chip silently rounds an address down to the access size;
 * here that is a fault, except in the loads that exist to read unaligned data. */
#include "access.h"

#define Q(role) (cpu->r.q[op->role])

STEP(load_128) {
    load(cpu, &Q(m), advance(cpu, op), 16);
}

STEP(load_low) {
    load(cpu, Q(m).u8, advance(cpu, op), 8);
}

STEP(load_high) {
    load(cpu, Q(m).u8 + 8, advance(cpu, op), 8);
}

STEP(store_128) {
    store(cpu, &Q(m), advance(cpu, op), 16);
}

STEP(store_low) {
    store(cpu, Q(m).u8, advance(cpu, op), 8);
}

STEP(store_high) {
    store(cpu, Q(m).u8 + 8, advance(cpu, op), 8);
}

STEP(ld_qr) {
    load(cpu, &Q(m), cpu->a[op->base] + (uint32_t)op->imm, 16);
}

STEP(st_qr) {
    store(cpu, &Q(m), cpu->a[op->base] + (uint32_t)op->imm, 16);
}

STEP(mv_qr) {
    Q(d) = Q(x);
}

#define BROADCAST(bits)                                                                            \
    STEP(broadcast_##bits) {                                                                       \
        uint##bits##_t element;                                                                    \
        vector all;                                                                                \
        load(cpu, &element, advance(cpu, op), sizeof element);                                     \
        for (int i = 0; i < 128 / bits; i++)                                                       \
            all.u##bits[i] = element;                                                              \
        Q(m) = all;                                                                                \
    }
BROADCAST(8)
BROADCAST(16)
BROADCAST(32)

STEP(load_doubled) {
    vector in;
    load(cpu, &in, advance(cpu, op), 16);
    for (int i = 0; i < 8; i++) {
        Q(d).u16[i] = in.u16[i / 2];
        Q(m).u16[i] = in.u16[4 + i / 2];
    }
}

static uint32_t indexed_address(sim_cpu *cpu, const sim_operands *op) {
    uint32_t index = Q(x).u16[op->imm];
    if (index > INT16_MAX)
        fail(cpu, "disputed: index %u may count as negative", index);
    return cpu->a[op->base] + 4 * index;
}

STEP(gather) {
    load(cpu, &Q(m).u32[op->select], indexed_address(cpu, op), 4);
}

STEP(scatter) {
    store(cpu, &Q(m).u32[op->select], indexed_address(cpu, op), 4);
}

STEP(get_lane) {
    cpu->a[op->d] = Q(m).u32[op->select];
}

STEP(set_lane) {
    Q(m).u32[op->select] = cpu->a[op->x];
}

STEP(load_enclosing) {
    load(cpu, &Q(m), advance(cpu, op) & ~15u, 16);
}

STEP(load_with_offset) {
    cpu->r.sar_byte = cpu->a[op->base] & 15;
    step_load_enclosing(cpu, op);
}

STEP(rur_sar_byte) {
    cpu->a[op->d] = cpu->r.sar_byte;
}

STEP(wur_sar_byte) {
    cpu->r.sar_byte = cpu->a[op->x] & 15;
}

/* The 16 bytes from byte SAR_BYTE of "lo then hi". */
static vector window(const sim_cpu *cpu, const sim_operands *op) {
    vector pair[2] = {Q(lo), Q(hi)}, out;
    memcpy(&out, (uint8_t *)pair + cpu->r.sar_byte, 16);
    return out;
}

STEP(window) {
    Q(d) = window(cpu, op);
}

STEP(window_in_place) {
    Q(lo) = window(cpu, op);
}

STEP(window_and_move) {
    vector out = window(cpu, op);
    Q(lo) = Q(hi);
    Q(d) = out;
}

STEP(store_window) {
    vector out = window(cpu, op);
    store(cpu, &out, advance(cpu, op), 16);
}

/* Moves "lo then hi" up by this many bytes, or down if negative, filling with zeros. */
static void shift_pair(sim_cpu *cpu, const sim_operands *op, int bytes) {
    vector padded[4] = {{{0}}, Q(lo), Q(hi), {{0}}};
    memcpy(&Q(lo), (uint8_t *)padded + 16 - bytes, 16);
    memcpy(&Q(hi), (uint8_t *)padded + 32 - bytes, 16);
}

static int variable_count(sim_cpu *cpu, const sim_operands *op) {
    uint32_t count = advance(cpu, op);
    if (count > 15)
        fail(cpu, "disputed: a byte shift by %u, more than 15", count);
    return (int)count + 1;
}

STEP(slci) {
    shift_pair(cpu, op, op->select + 1);
}

STEP(srci) {
    shift_pair(cpu, op, -(op->select + 1));
}

STEP(slcxxp) {
    shift_pair(cpu, op, variable_count(cpu, op));
}

STEP(srcxxp) {
    shift_pair(cpu, op, -variable_count(cpu, op));
}

const named_step transfer_steps[] = {NAMED(load_128),
                                     NAMED(load_low),
                                     NAMED(load_high),
                                     NAMED(store_128),
                                     NAMED(store_low),
                                     NAMED(store_high),
                                     NAMED(ld_qr),
                                     NAMED(st_qr),
                                     NAMED(mv_qr),
                                     NAMED(broadcast_8),
                                     NAMED(broadcast_16),
                                     NAMED(broadcast_32),
                                     NAMED(load_doubled),
                                     NAMED(gather),
                                     NAMED(scatter),
                                     NAMED(get_lane),
                                     NAMED(set_lane),
                                     NAMED(load_enclosing),
                                     NAMED(load_with_offset),
                                     NAMED(rur_sar_byte),
                                     NAMED(wur_sar_byte),
                                     NAMED(window),
                                     NAMED(window_in_place),
                                     NAMED(window_and_move),
                                     NAMED(store_window),
                                     NAMED(slci),
                                     NAMED(srci),
                                     NAMED(slcxxp),
                                     NAMED(srcxxp),
                                     {0}};
