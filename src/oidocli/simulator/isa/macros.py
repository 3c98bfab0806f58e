"""Assembler macros with which llvm-mc reads a source written for Espressif's GNU as."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

from oidocli.simulator.isa.encoding import Instruction, Register
from oidocli.simulator.isa.pie import PIE

_FILES = {"a": 16, "f": 16, "q": 8}

# GNU as counts .align in bytes, pads before a loop so that its body starts within one fetch, and
# under ESP-IDF's -mlongcalls turns a call into a load and an indirect call.
#
# The label 90000 marks the last `entry`, which lies on a word, and .fill waits until the distance
# from it is known. A loop has 3 bytes, so it must start at 1 mod 4: from 2 that takes the 3-byte
# no-op, from 3 the 2-byte one, and from 0 both. Capitals reach the instruction behind a macro.
_AS_GNU_DOES = r"""
.macro .align bytes
.balign \bytes
.endm
.macro .word values:vararg
.4byte \values
.endm
.macro entry stack, bytes
90000: ENTRY \stack, \bytes
.endm
.macro aligned kind, count, end
90001: .fill 0x5 >> ((90001b - 90000b) & 3) & 1, 3, 0x0020f0
.fill 0x9 >> ((90001b - 90000b) & 3) & 1, 2, 0xf03d
\kind \count, \end
.endm
.irp size, 4, 8, 12
.macro call\size callee
movi a\size, \callee
callx\size a\size
.endm
.endr
.macro loop count, end
aligned LOOP, \count, \end
.endm
.macro loopnez count, end
aligned LOOPNEZ, \count, \end
.endm
.macro loopgtz count, end
aligned LOOPGTZ, \count, \end
.endm
"""


@cache
def prelude() -> str:
    """The text that goes before every assembly source."""
    lines = [f".set .L.{file}.{file}{n}, {n}" for file, size in _FILES.items() for n in range(size)]
    lines += [".set .L.a.sp, 1", _AS_GNU_DOES]
    for instruction in PIE:
        lines += _macro(instruction)
    return "\n".join(lines) + "\n"


def _macro(instruction: Instruction) -> Iterator[str]:
    def refuse(condition: str, reason: str) -> str:
        return f'{condition}\n.error "{instruction.name}: {reason}"\n.exitm\n.endif'

    parameters = ", ".join(f"p{n}:req" for n in range(len(instruction.operands)))
    yield f".macro {instruction.name} {parameters}"
    terms, outputs = [hex(instruction.opcode)], []
    for n, operand in enumerate(instruction.operands):
        text = rf"\p{n}"
        if isinstance(operand, Register):
            field = f".L.{operand.file}.{text}"
            names = f"{operand.file}0..{operand.file}{_FILES[operand.file] - 1}"
            yield refuse(f".ifndef {field}", f"{text} is not one of {names}")
            if operand.written:
                outputs.append((operand.file, field))
        else:
            count, step = 1 << len(operand.bits), operand.scale
            low = -count // 2 * step if operand.signed else 0
            high = low + (count - 1) * step
            yield refuse(
                f".if ({text}) < {low} || ({text}) > {high} || ({text}) % {step}",
                f"{text} is not {low}..{high} in steps of {step}",
            )
            field = f"(({text}) / {step})"
        terms += [f"((({field} >> {at}) & 1) << {bit})" for at, bit in enumerate(operand.bits)]
    for (file, first), (other_file, second) in combinations(outputs, 2):
        if file == other_file:
            yield refuse(f".if {first} == {second}", "two outputs in one register")
    yield f".set .L.word, {' | '.join(terms)}"
    yield ".byte " + ", ".join(f"(.L.word >> {8 * n}) & 255" for n in range(instruction.length))
    yield ".endm"
