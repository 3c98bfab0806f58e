"""The LX7's own instructions that compilers emit, from Cadence's Xtensa ISA manual."""

from collections.abc import Iterator, Sequence

from oidocli.simulator.isa.encoding import (
    Immediate,
    Instruction,
    Operand,
    Origin,
    R,
    S,
    T,
    result,
    source,
    span,
    updated,
)

_BYTE = span(16, 8)
_DR, _DT = result("a", "d", R), result("a", "d", T)
_XS, _XT, _YT = source("a", "x", S), source("a", "x", T), source("a", "y", T)
_BASE = source("a", "base", S)
_FD, _FX, _FY = result("f", "d", R), source("f", "x", S), source("f", "y", T)
_NEAR = Immediate("target", _BYTE, signed=True, origin=Origin.BRANCH)


def _group(
    first: int,
    shift: int,
    names: str,
    operands: Sequence[Operand] = (),
    *,
    step: str = "",
    late: Sequence[str] = (),
) -> Iterator[Instruction]:
    """Instructions numbered from `first` in the field at bit `shift`; a dash skips a number.

    Unless `step` is given, the core's function has the mnemonic's name, narrow or not.
    """
    for number, name in enumerate(names.split()):
        if name != "-":
            steps = (step or name.removesuffix(".n").replace(".", "_"),)
            yield Instruction(name, first + (number << shift), operands, steps, late=late)


def _one(
    opcode: int, name: str, *operands: Operand, step: str = "", late: Sequence[str] = ()
) -> Iterator[Instruction]:
    return _group(opcode, 0, name, operands, step=step, late=late)


def _arithmetic() -> Iterator[Instruction]:
    three = (_DR, _XS, _YT)
    yield from _group(0x100000, 20, "and or xor", three)
    yield from _group(0x800000, 20, "add addx2 addx4 addx8 sub subx2 subx4 subx8", three)
    yield from _group(0x600000, 8, "neg abs", (_DR, _XT))
    yield from _group(0x40E000, 12, "nsa nsau", (_DT, _XS))
    yield from _group(0xC10000, 20, "mul16u mul16s", three, late=("d",))
    yield from _group(0x820000, 20, "mull - muluh mulsh", three, late=("d",))
    yield from _group(0x620000, 20, "saltu salt - - - - quou quos remu rems", three)
    yield from _group(0x230000, 20, "sext clamps", (_DR, _XS, Immediate("imm", T, bias=7)))
    yield from _group(0x430000, 20, "min max minu maxu", three)
    kept = updated("a", "d", R)
    yield from _group(0x830000, 20, "moveqz movnez movltz movgez", (kept, _XS, _YT))
    yield from _group(0xC30000, 20, "movf movt", (kept, _XS, source("b", "y", T)))
    booleans = (result("b", "d", R), source("b", "x", S), source("b", "y", T))
    yield from _group(0x020000, 20, "andb andbc orb orbc xorb", booleans)
    yield from _one(0x00A002, "movi", _DT, Immediate("imm", _BYTE + S, signed=True))
    yield from _one(0x00C002, "addi", _DT, _XS, Immediate("imm", _BYTE, signed=True))
    coarse = Immediate("imm", _BYTE, signed=True, scale=256)
    yield from _one(0x00D002, "addmi", _DT, _XS, coarse, step="addi")
    yield from _one(0x000A, "add.n", *three)
    yield from _one(0x000B, "addi.n", _DR, _XS, Immediate("imm", T, values=(-1, *range(1, 16))))
    small = Immediate("imm", R + T[:3], values=(*range(96), *range(-32, 0)))
    yield from _one(0x000C, "movi.n", result("a", "d", S), small)
    yield from _one(0x000D, "mov.n", _DT, _XS, step="addi")
    yield from _group(0x002010, 4, "rsync esync dsync - - - - - - - - memw extw - nop", step="nop")
    yield from _one(0xF03D, "nop.n")


def _shifts() -> Iterator[Instruction]:
    yield from _group(0x400000, 12, "ssr ssl ssa8l ssa8b", (_XS,))
    yield from _one(0x404000, "ssai", Immediate("imm", (*S, 4)))
    yield from _one(0x030300, "rsr.sar", _DT, late=("d",))
    yield from _one(0x130300, "wsr.sar", _XT)
    yield from _one(0x010000, "slli", _DR, _XS, Immediate("imm", (*T, 20), scale=-1, bias=32))
    yield from _one(0x210000, "srai", _DR, _XT, Immediate("imm", (*S, 20)))
    yield from _one(0x410000, "srli", _DR, _XT, Immediate("imm", S))
    yield from _one(0x810000, "src", _DR, _XS, _YT)
    yield from _group(0x910000, 20, "srl - sra", (_DR, _XT))
    yield from _one(0xA10000, "sll", _DR, _XS)
    width = Immediate("select", span(20, 4), bias=1)
    yield from _one(0x040000, "extui", _DR, _XT, Immediate("imm", (*S, 16)), width)


def _memory() -> Iterator[Instruction]:
    for opcode, name, size in ((0, "l8ui", 1), (1, "l16ui", 2), (9, "l16si", 2), (2, "l32i", 4)):
        offset = Immediate("imm", _BYTE, scale=size)
        yield from _one(opcode << 12 | 2, name, _DT, _BASE, offset, late=("d",))
    for opcode, name, size in ((4, "s8i", 1), (5, "s16i", 2), (6, "s32i", 4)):
        yield from _one(opcode << 12 | 2, name, _XT, _BASE, Immediate("imm", _BYTE, scale=size))
    yield from _one(0x0008, "l32i.n", _DT, _BASE, Immediate("imm", R, scale=4), late=("d",))
    yield from _one(0x0009, "s32i.n", _XT, _BASE, Immediate("imm", R, scale=4))
    literal = Immediate("target", span(8, 16), scale=4, bias=-(1 << 18), origin=Origin.LITERAL)
    yield from _one(0x000001, "l32r", _DT, literal, late=("d",))


def _control() -> Iterator[Instruction]:
    yield from _group(0x000007, 12, "bnone beq blt bltu ball bbc", (_XS, _YT, _NEAR))
    yield from _group(0x008007, 12, "bany bne bge bgeu bnall bbs", (_XS, _YT, _NEAR))
    yield from _group(0x006007, 15, "bbci bbsi", (_XS, Immediate("imm", (*T, 12)), _NEAR))
    usual = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256)
    signed = Immediate("imm", R, values=(-1, 1, *usual))
    unsigned = Immediate("imm", R, values=(32768, 65536, *usual))
    yield from _group(0x000026, 6, "beqi bnei blti bgei", (_XS, signed, _NEAR))
    yield from _group(0x0000B6, 6, "bltui bgeui", (_XS, unsigned, _NEAR))
    far = Immediate("target", span(12, 12), signed=True, origin=Origin.BRANCH)
    yield from _group(0x000016, 6, "beqz bnez bltz bgez", (_XS, far))
    ahead = Immediate("target", R + T[:2], origin=Origin.BRANCH)
    yield from _group(0x008C, 6, "beqz.n bnez.n", (_XS, ahead))
    yield from _group(0x000076, 12, "bf bt", (source("b", "x", S), _NEAR))
    end = Immediate("target", _BYTE, origin=Origin.BRANCH)
    yield from _group(0x008076, 12, "loop loopnez loopgtz", (_XS, end))
    anywhere = Immediate("target", span(6, 18), signed=True, origin=Origin.BRANCH)
    yield from _one(0x000006, "j", anywhere)
    yield from _one(0x0000A0, "jx", _XS)
    callee = Immediate("target", span(6, 18), signed=True, scale=4, origin=Origin.CALL)
    for quads in range(4):
        link = {"d": 4 * quads}
        yield Instruction(f"call{4 * quads}", 0x05 | quads << 4, (callee,), ("call",), link)
        yield Instruction(f"callx{4 * quads}", 0xC0 | quads << 4, (_XS,), ("callx",), link)
    yield from _one(0x000036, "entry", _XS, Immediate("imm", span(12, 12), scale=8))
    yield from _one(0x001000, "movsp", _DT, _XS)
    yield from _group(0x000080, 4, "ret retw")
    yield from _group(0xF00D, 4, "ret.n retw.n")


def _floating_point() -> Iterator[Instruction]:
    kept, power = updated("f", "d", R), Immediate("imm", T)
    yield from _group(0x0A0000, 20, "add.s sub.s mul.s", (_FD, _FX, _FY))
    yield from _group(0x4A0000, 20, "madd.s msub.s", (kept, _FX, _FY))
    to_integer = "round.s trunc.s floor.s ceil.s - - utrunc.s"
    yield from _group(0x8A0000, 20, to_integer, (_DR, _FX, power), late=("d",))
    yield from _group(0xCA0000, 20, "float.s ufloat.s", (_FD, _XS, power), late=("d",))
    yield from _group(0xFA0000, 4, "mov.s abs.s - - - - neg.s", (_FD, _FX))
    yield from _one(0xFA0030, "const.s", _FD, Immediate("imm", S[:2]))
    yield from _one(0xFA0040, "rfr", _DR, _FX)
    yield from _one(0xFA0050, "wfr", _FD, _XS)
    comparisons = "un.s oeq.s ueq.s olt.s ult.s ole.s ule.s"
    yield from _group(0x1B0000, 20, comparisons, (result("b", "d", R), _FX, _FY))
    yield from _group(0x8B0000, 20, "moveqz.s movnez.s movltz.s movgez.s", (kept, _FX, _YT))
    yield from _group(0xCB0000, 20, "movf.s movt.s", (kept, _FX, source("b", "y", T)))
    offset, index = Immediate("imm", _BYTE, scale=4), source("a", "index", T)
    for suffix, base, step in (("", _BASE, "float"), ("p", updated("a", "base", S), "float_then")):
        by_offset, by_index = (0x8003, 0x180000) if suffix else (0x0003, 0x080000)
        load, store = f"load_{step}", f"store_{step}"
        loaded, stored = result("f", "d", T), source("f", "x", T)
        yield from _one(by_offset, f"lsi{suffix}", loaded, base, offset, step=load, late=("d",))
        yield from _one(by_offset | 0x4000, f"ssi{suffix}", stored, base, offset, step=store)
        yield from _one(by_index, f"lsx{suffix}", _FD, base, index, step=load, late=("d",))
        stored = source("f", "x", R)
        yield from _one(by_index | 0x400000, f"ssx{suffix}", stored, base, index, step=store)


SCALAR = (*_arithmetic(), *_shifts(), *_memory(), *_control(), *_floating_point())

# As much of the MAC16 option as GCC emits for a 16-bit product and a sum. Clang emits none.
MAC16 = (
    *_one(0x031000, "rsr.acclo", _DT, late=("d",)),
    *_one(0x131000, "wsr.acclo", _XT),
    *_one(0x780004, "mula.aa.ll", _XS, _YT),
)
