"""The ESP32-S3's vector instructions (PIE), by family.

Meaning and pipeline stages follow chapter 1 of the chip's Technical Reference Manual; the bits are
those that GNU as emits. An instruction that computes and also loads or stores runs as two or three
steps, in an order that reads every source before it is overwritten.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from oidocli.simulator.isa.encoding import (
    Immediate,
    Instruction,
    Operand,
    R,
    S,
    T,
    result,
    source,
    span,
    updated,
)

# Where vector registers lie in 3-byte instructions...
_MAIN, _PAIRED, _LOW = (15, 20, 21), span(12, 3), span(4, 3)
_LOGIC_X, _LOGIC_Y = source("q", "x", (4, 6, 7)), source("q", "y", (5, 10, 11))
_D, _X, _Y = result("q", "d", _MAIN), source("q", "x", span(8, 3)), source("q", "y", (11, 12, 14))
# ...and the five places for them in 4-byte ones.
_W1, _W2, _W3, _W4, _W5 = (19, 24, 25), span(16, 3), (14, 15, 0), (23, 12, 13), span(20, 3)
_WIDE_X, _WIDE_Y = source("q", "x", _W3), source("q", "y", _W4)
_WIDE_LOADED, _WIDE_STORED = result("q", "m", _W1), source("q", "m", _W5)

_POINTER, _BASE = updated("a", "base", T), source("a", "base", T)
_INDEX, _AMOUNT = source("a", "index", S), source("a", "base", T)
_QACC = ("qacc_l", "qacc_h")
_NEXT_VECTOR = {"imm": 16}


def _stride(size: int, bits: Sequence[int] = (*span(8, 7), 22)) -> Immediate:
    return Immediate("imm", bits, signed=True, scale=size)


def _transfers() -> Iterator[Instruction]:
    loaded, merged, stored = (kind("q", "m", _MAIN) for kind in (result, updated, source))
    for name, by_immediate, by_register, vector, stride, step in (
        ("vld.128", 0x83, 0x8D2, loaded, _stride(16), "load_128"),
        ("vld.l.64", 0x89, 0x8D3, merged, _stride(8), "load_low"),
        ("vld.h.64", 0x88, 0x8D6, merged, _stride(8), "load_high"),
        ("vst.128", 0x8A, 0x8D7, stored, _stride(16), "store_128"),
        ("vst.l.64", 0x84, 0xCD4, stored, _stride(8), "store_low"),
        ("vst.h.64", 0x8B, 0xCD0, stored, _stride(8), "store_high"),
        ("vldbc.8", 0xC5, 0x8D5, loaded, Immediate("imm", span(8, 7)), "broadcast_8"),
        ("vldbc.16", 0x85, 0x8D4, loaded, Immediate("imm", span(8, 7), scale=2), "broadcast_16"),
        ("vldbc.32", 0x82, 0x8D1, loaded, _stride(4), "broadcast_32"),
        ("ld.128.usar", 0x81, 0x8D0, loaded, _stride(16), "load_with_offset"),
    ):
        late = ("m",) if vector.written else ()
        for form, opcode, advance in (
            ("ip", by_immediate << 16, stride),
            ("xp", by_register << 12, _INDEX),
        ):
            operands = (vector, _POINTER, advance)
            yield Instruction(f"ee.{name}.{form}", opcode | 4, operands, (step,), late=late)
    for bits, opcode in ((8, 0xCD3B04), (16, 0xCD7304), (32, 0xCD7704)):
        steps = (f"broadcast_{bits}",)
        yield Instruction(f"ee.vldbc.{bits}", opcode, (loaded, _BASE), steps, late=("m",))
    pair = (_D, result("q", "m", _PAIRED), _POINTER)
    yield Instruction(
        "ee.vldhbc.16.incp", 0xCC0204, pair, ("load_doubled",), _NEXT_VECTOR, late=("d", "m")
    )
    offset = _stride(16, S)
    yield Instruction("ld.qr", 0xCD2004, (loaded, _BASE, offset), ("ld_qr",), late=("m",))
    yield Instruction("st.qr", 0xCD6004, (stored, _BASE, offset), ("st_qr",), unhurried=("m",))
    yield Instruction("mv.qr", 0x8F0004, (_D, replace(_LOGIC_Y, role="x")), ("mv_qr",))
    indexed = (_WIDE_X, _BASE, Immediate("select", _W1[:2]), Immediate("imm", _W4))
    gathered = updated("q", "m", _W2)
    yield Instruction("ee.ldxq.32", 0xE0700D0E, (gathered, *indexed), ("gather",), late=("m",))
    yield Instruction("ee.stxq.32", 0xE600000E, (_WIDE_STORED, *indexed), ("scatter",))
    lane = Immediate("select", (10, 11))
    yield Instruction("ee.movi.32.a", 0xCD7104, (stored, result("a", "d", T), lane), ("get_lane",))
    yield Instruction("ee.movi.32.q", 0xCD3204, (merged, source("a", "x", T), lane), ("set_lane",))


def _float_transfers() -> Iterator[Instruction]:
    fields = {"d": (*_W1, 26), "x": (0, *_W2), "y": R, "m": span(20, 4)}
    for name, kind, roles, by_immediate, by_register in (
        ("ldf.128", result, "dxym", 0x8000000E, 0x8800000E),
        ("stf.128", source, "dxym", 0x9000000E, 0x9800000E),
        ("ldf.64", result, "ym", 0xE000040E, 0x060000),
        ("stf.64", source, "ym", 0xE000060E, 0x070000),
    ):
        floats = [kind("f", role, fields[role]) for role in roles]
        stride = _stride(16, S) if len(roles) == 4 else _stride(8, (8, 0, *_W2, *_W1))
        steps, late = (name.replace(".", "_"),), tuple(roles) if kind is result else ()
        for form, opcode, advance in (("ip", by_immediate, stride), ("xp", by_register, _INDEX)):
            operands = (*floats, _POINTER, advance)
            yield Instruction(f"ee.{name}.{form}", opcode, operands, steps, late=late)


def _unaligned() -> Iterator[Instruction]:
    window, low, high = result("q", "d", _LOW), source("q", "lo", _PAIRED), source("q", "hi", _MAIN)
    pair = (updated("q", "hi", _MAIN), updated("q", "lo", _PAIRED))
    yield Instruction("ee.src.q", 0xCC0304, (window, low, high), ("window",))
    yield Instruction("ee.src.q.qup", 0xCC0704, (window, pair[1], high), ("window_and_move",))
    yield Instruction(
        "ee.srcq.128.st.incp", 0xCC0E04, (low, high, _POINTER), ("store_window",), _NEXT_VECTOR
    )
    wide_pair = (updated("q", "lo", _W3), source("q", "hi", _W5))
    for form, opcode, advance in (
        ("ip", 0xE000000E, _stride(16, (8, 9, *_W4, *_W1))),
        ("xp", 0xE800000E, _INDEX),
    ):
        operands = (result("q", "m", _W2), _POINTER, advance, *wide_pair)
        steps = ("window_in_place", "load_enclosing")
        yield Instruction(f"ee.src.q.ld.{form}", opcode, operands, steps, late=("m",))
    for name, by_immediate, by_register in (("slc", 0xCC06, 0x8600), ("src", 0xCC0A, 0xC600)):
        count = Immediate("select", T)
        yield Instruction(f"ee.{name}i.2q", by_immediate << 8 | 4, (*pair, count), (f"{name}i",))
        moving = (*pair, _POINTER, _INDEX)
        yield Instruction(f"ee.{name}xxp.2q", by_register << 8 | 4, moving, (f"{name}xxp",))


def _products() -> Iterator[Instruction]:
    factors = (_WIDE_X, _WIDE_Y)
    pair = (updated("q", "lo", _W5), source("q", "hi", _W2))
    stride = _stride(16, (*S, 26, 27))
    for kind, lanes in enumerate(("s16", "s8", "u16", "u8")):
        for per_lane, accumulator in enumerate(("accx", "qacc")):
            name, step = f"ee.vmulas.{lanes}.{accumulator}", f"vmulas_{lanes}_{accumulator}"
            sums = _QACC if per_lane else ("accx",)
            plain = (0x0A0084 if kind > 1 else 0x1A0084) | (kind & 1) << 6 | per_lane << 13
            yield Instruction(name, plain, (_X, _Y), (step,), late=sums)
            n = 2 * kind + per_lane
            forms: list[tuple[str, int, int, tuple[Operand, ...]]] = [
                ("ld.ip", 0xF000000E + (n << 16), 0x0000000E + (n << 28), (stride,)),
                ("ld.xp", 0xF010000E + (n << 16), 0xB000000E + (n << 26), (_INDEX,)),
            ]
            late = ("m", *sums)
            for form, opcode, with_window, advance in forms:
                operands = (_WIDE_LOADED, _POINTER, *advance, *factors)
                yield Instruction(f"{name}.{form}", opcode, operands, (step, "load_128"), late=late)
                steps = (step, "window_in_place", "load_enclosing")
                yield Instruction(
                    f"{name}.{form}.qup", with_window, (*operands, *pair), steps, late=late
                )
        name, step, late = (
            f"ee.vmulas.{lanes}.qacc.ldbc.incp",
            f"vmulas_{lanes}_qacc",
            ("m", *_QACC),
        )
        element, broadcast = {"imm": int(lanes[1:]) // 8}, f"broadcast_{lanes[1:]}"
        operands = (result("q", "m", (13, 15, 20)), _POINTER, _X, _Y)
        yield Instruction(name, 0x870004 + (kind << 21), operands, (step, broadcast), element, late)
        operands = (_WIDE_LOADED, _POINTER, *factors, *pair)
        steps = (step, "window_in_place", broadcast)
        yield Instruction(f"{name}.qup", 0xE000080E + (kind << 8), operands, steps, element, late)
    for lanes, plain, lane, fused, wide_lane in (
        ("s8", 0x8E0044, (4, *_MAIN), 0xE0200C0E, (20, *_W2)),
        ("s16", 0x8E20C4, _MAIN, 0xE0700C0E, _W2),
    ):
        name, step = f"ee.vsmulas.{lanes}.qacc", f"vsmulas_{lanes}"
        yield Instruction(name, plain, (_X, _Y, Immediate("select", lane)), (step,), late=_QACC)
        operands = (_WIDE_LOADED, _POINTER, *factors, Immediate("select", wide_lane))
        yield Instruction(
            f"{name}.ld.incp", fused, operands, (step, "load_128"), _NEXT_VECTOR, ("m", *_QACC)
        )


def _accumulators() -> Iterator[Instruction]:
    yield Instruction("ee.zero.accx", 0x250804, (), ("zero_accx",))
    yield Instruction("ee.zero.qacc", 0x250844, (), ("zero_qacc",))
    for lanes, move, by_immediate, by_register in (
        ("s16", 0x24, 0x01, 0x7E4),
        ("s8", 0x34, 0x11, 0x714),
        ("u16", 0x64, 0x05, 0x7A4),
        ("u8", 0x74, 0x15, 0x704),
    ):
        vector = source("q", "x", _MAIN)
        yield Instruction(f"ee.mov.{lanes}.qacc", 0xCD7F00 | move, (vector,), (f"mov_{lanes}",))
        for form, opcode, advance in (
            ("ip", by_immediate << 16, _stride(16)),
            ("xp", by_register << 12, _INDEX),
        ):
            name, steps = f"ee.ldqa.{lanes}.128.{form}", (f"ldqa_{lanes}",)
            yield Instruction(name, opcode | 4, (_POINTER, advance), steps, late=_QACC)
    # `select` is the first of the packed accumulator's ten words that the instruction moves.
    for part, load, store, size, word in (
        ("qacc_l.l.128", 0x00, 0x0C, 16, 0),
        ("qacc_l.h.32", 0x16, 0x1D, 4, 4),
        ("qacc_h.l.128", 0x06, 0x0D, 16, 5),
        ("qacc_h.h.32", 0x1E, 0x12, 4, 9),
    ):
        operands, half, first = (_POINTER, _stride(size)), (part[:6],), {"select": word}
        steps = (f"load_qacc_{8 * size}",)
        yield Instruction(f"ee.ld.{part}.ip", load << 16 | 4, operands, steps, first, half, half)
        steps = (f"store_qacc_{8 * size}",)
        yield Instruction(f"ee.st.{part}.ip", store << 16 | 4, operands, steps, first, early=half)
    operands = (_POINTER, _stride(8))
    yield Instruction("ee.ld.accx.ip", 0x0E0004, operands, ("load_accx",), late=("accx",))
    yield Instruction("ee.st.accx.ip", 0x020004, operands, ("store_accx",), early=("accx",))
    shift = (result("a", "d", S), _AMOUNT, Immediate("select", (14,)))
    yield Instruction("ee.srs.accx", 0x7E1004, shift, ("srs_accx",), early=("accx",))
    shift = (_D, _AMOUNT, Immediate("select", (10,)))
    for lanes, opcode in (("s8", 0xCD7A04), ("s16", 0xCD7204)):
        yield Instruction(f"ee.srcmb.{lanes}.qacc", opcode, shift, (f"srcmb_{lanes}",), early=_QACC)


def _lane_arithmetic() -> Iterator[Instruction]:
    # Each row: the plain form's opcode, then those that also load and that also store.
    for name, plain, loading, storing in (
        ("vadds.s8", 0x8E0084, 0xE0100C, 0xE40802),
        ("vadds.s16", 0x8E0064, 0xE0200D, 0xE40800),
        ("vadds.s32", 0x8E0074, 0xE0300D, 0xE40801),
        ("vsubs.s8", 0x8E20F4, 0xE0600D, 0xE80803),
        ("vsubs.s16", 0x8E20D4, 0xE0400D, 0xE80801),
        ("vsubs.s32", 0x8E20E4, 0xE0500D, 0xE80802),
        ("vmax.s8", 0x8E2044, 0xE0100F, 0xE50800),
        ("vmax.s16", 0x8E2024, 0xE0100D, 0xE40803),
        ("vmax.s32", 0x8E2034, 0xE0100E, 0xE50000),
        ("vmin.s8", 0x8E2074, 0xE0200F, 0xE50002),
        ("vmin.s16", 0x8E2054, 0xE0200E, 0xE50001),
        ("vmin.s32", 0x8E2064, 0xE0300E, 0xE50801),
        ("vmul.s8", 0x8E2094, 0xE0400C, 0xE50003),
        ("vmul.s16", 0x8E2084, 0xE0300F, 0xE50802),
        ("vmul.u8", 0x8E20B4, 0xE0600C, 0xE80800),
        ("vmul.u16", 0x8E20A4, 0xE0500C, 0xE50803),
        ("cmul.s16", 0x8E0004, 0xE0000C, 0xE40000),
    ):
        step, late = name.replace(".", "_"), ("d",) if "mul" in name else ()
        narrow: tuple[Operand, ...] = (_D, _X, _Y)
        wide: tuple[Operand, ...] = (result("q", "d", _W2), _WIDE_X, _WIDE_Y)
        unhurried: tuple[str, ...] = ()
        if name == "cmul.s16":  # it writes one half of its result, which an operand selects
            narrow = (updated("q", "d", _MAIN), _X, _Y, Immediate("select", (4, 5)))
            wide = (updated("q", "d", _W2), _WIDE_X, _WIDE_Y, Immediate("select", (8, 9)))
            unhurried = ("m",)
        yield Instruction(f"ee.{name}", plain, narrow, (step,), late=late)
        yield Instruction(
            f"ee.{name}.ld.incp",
            loading << 8 | 14,
            (_WIDE_LOADED, _POINTER, *wide),
            (step, "load_128"),
            _NEXT_VECTOR,
            (*late, "m"),
        )
        yield Instruction(
            f"ee.{name}.st.incp",
            storing << 8 | 14,
            (_WIDE_STORED, _POINTER, *wide),
            ("store_128", step),
            _NEXT_VECTOR,
            late,
            unhurried=unhurried,
        )


def _lane_logic() -> Iterator[Instruction]:
    comparisons = [(test, bits) for test in ("eq", "gt", "lt") for bits in (16, 32, 8)]
    for number, (test, bits) in enumerate(comparisons, start=9):
        opcode = 0x8E0004 | number % 16 << 4 | number // 16 << 13
        yield Instruction(f"ee.vcmp.{test}.s{bits}", opcode, (_D, _X, _Y), (f"{test}_s{bits}",))
    for name, opcode in (("andq", 0xCD3004), ("orq", 0xCD7004), ("xorq", 0xCD3104)):
        yield Instruction(f"ee.{name}", opcode, (_D, _LOGIC_X, _LOGIC_Y), (name,))
    yield Instruction("ee.notq", 0xCD7F04, (_D, _LOGIC_X), ("notq",))
    yield Instruction("ee.zero.q", 0xCD7FA4, (_D,), ("zero_q",))
    shifted = (result("q", "d", _LOW), source("q", "x", _MAIN))
    yield Instruction("ee.vsl.32", 0xCD3F04, shifted, ("vsl",))
    yield Instruction("ee.vsr.32", 0xCD3F84, shifted, ("vsr",))
    pair = (updated("q", "lo", _PAIRED), updated("q", "hi", _MAIN))
    shuffles = [(name, bits) for name in ("vunzip", "vzip") for bits in (16, 32, 8)]
    for number, (name, bits) in enumerate(shuffles, start=8):
        yield Instruction(f"ee.{name}.{bits}", 0xCC0304 | number << 4, pair, (f"{name}_{bits}",))
    for lanes, relu, prelu in (("s8", 0xCD5004, 0x8C2004), ("s16", 0xCD1004, 0x8C0004)):
        in_place = (updated("q", "d", _MAIN), source("a", "x", S), _AMOUNT)
        yield Instruction(f"ee.vrelu.{lanes}", relu, in_place, (f"vrelu_{lanes}",), late=("d",))
        operands, steps = (_D, _X, _Y, _AMOUNT), (f"vprelu_{lanes}",)
        yield Instruction(f"ee.vprelu.{lanes}", prelu, operands, steps, late=("d",))
    butterflies = (_D, result("q", "m", _PAIRED), _LOGIC_X, _LOGIC_Y, Immediate("select", (8,)))
    yield Instruction("ee.fft.r2bf.s16", 0xCC0004, butterflies, ("butterflies",))


def _user_registers() -> Iterator[Instruction]:
    # Each row: a name, its number, and for a simulated one the core's name and word for it.
    rows = [(f"accx_{n}", n, "accx", n) for n in range(2)]
    rows += [(f"qacc_h_{n}", 2 + n, "qacc", 5 + n) for n in range(5)]
    rows += [(f"qacc_l_{n}", 7 + n, "qacc", n) for n in range(5)]
    rows += [("gpio_out", 12, "", 0), ("sar_byte", 13, "sar_byte", 0), ("fft_bit_width", 14, "", 0)]
    rows += [(f"ua_state_{n}", 15 + n, "", 0) for n in range(4)]
    rows += [("threadptr", 231, "", 0), ("fcr", 232, "", 0), ("fsr", 233, "", 0)]
    for name, number, state, word in rows:
        early = (name[:-2],) if "acc" in name else ()
        for verb, opcode, operand in (
            ("rur", 0xE30000 | number << 4, result("a", "d", R)),
            ("wur", 0xF30000 | number << 8, source("a", "x", T)),
        ):
            steps = (f"{verb}_{state}",) if state else ()
            yield Instruction(
                f"{verb}.{name}", opcode, (operand,), steps, {"select": word}, early=early
            )


def _not_simulated() -> Iterator[Instruction]:
    """Pins and the specialised FFT steps: they assemble and decode, but running one is an error."""

    def number(bits: Sequence[int]) -> Immediate:
        return Immediate("imm", bits)

    x, y, z = _WIDE_X, source("q", "y", _W5), source("q", "m", _W2)
    split = (result("q", "m", span(8, 3)), _POINTER, updated("q", "d", _W4))
    split_loading = (*split, updated("q", "lo", (11, 19, 24)), x, y, z, number((25,)))
    split_storing = (y, updated("q", "d", _W1), _POINTER, updated("a", "index", S), z, x, _WIDE_Y)
    product_loading = (result("q", "m", _W4), _POINTER, _INDEX, updated("q", "d", _W2), x, y)
    product_storing = (x, y, z, _POINTER, _INDEX, number(_W4), number(_W1[:2]), number((25, 26)))
    butterfly = (result("q", "d", _W2), x, y, _POINTER, number(_W4[:2]))
    rows: tuple[tuple[str, int, Sequence[Operand]], ...] = (
        ("wr_mask_gpio_out", 0x724004, (_BASE, _INDEX)),
        ("set_bit_gpio_out", 0x754004, (number(T + S),)),
        ("clr_bit_gpio_out", 0x764004, (number(T + S),)),
        ("get_gpio_in", 0x650804, (result("a", "d", T),)),
        ("ld.ua_state.ip", 0x100004, (_POINTER, _stride(16))),
        ("st.ua_state.ip", 0x1C0004, (_POINTER, _stride(16))),
        ("bitrev", 0xCD7B04, (_D, _POINTER)),
        ("fft.vst.r32.decp", 0xCD3304, (source("q", "m", _MAIN), _POINTER, number((10,)))),
        ("fft.r2bf.s16.st.incp", 0xE808040E, butterfly),
        ("fft.cmul.s16.ld.xp", 0xDC00000E, (*product_loading, number(_W1))),
        ("fft.cmul.s16.st.xp", 0xA800000E, product_storing),
        ("fft.ams.s16.ld.incp", 0xD000000E, split_loading),
        ("fft.ams.s16.ld.incp.uaup", 0xD400000E, split_loading),
        ("fft.ams.s16.ld.r32.decp", 0xD800000E, split_loading),
        ("fft.ams.s16.st.incp", 0xA000000E, (*split_storing, number((26,)))),
    )
    for name, opcode, operands in rows:
        yield Instruction(f"ee.{name}", opcode, operands)


PIE = (
    *_transfers(),
    *_float_transfers(),
    *_unaligned(),
    *_products(),
    *_accumulators(),
    *_lane_arithmetic(),
    *_lane_logic(),
    *_user_registers(),
    *_not_simulated(),
)
