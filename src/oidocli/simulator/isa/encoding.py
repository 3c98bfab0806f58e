"""How a table describes an instruction: its bits, its operands, and the core's steps for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

Bits = Sequence[int]
"""Where a field lies in the little-endian instruction word, lowest field bit first."""


def span(first: int, count: int) -> tuple[int, ...]:
    """Adjacent bits."""
    return tuple(range(first, first + count))


R, S, T = span(12, 4), span(8, 4), span(4, 4)
"""The three register fields, as the Xtensa ISA manual names them."""


class Origin(Enum):
    """What an offset is counted from."""

    BRANCH = "the instruction's address plus 4"
    CALL = "the word after the one that the instruction starts in"
    LITERAL = "the instruction's address, rounded up to a word"


@dataclass(frozen=True)
class Register:
    """An operand in one of the files a (address), f (float), b (boolean) or q (vector)."""

    file: str
    role: str  # the member of sim_operands that takes it
    bits: Bits
    read: bool = True
    written: bool = False


@dataclass(frozen=True)
class Immediate:
    """A constant operand: field * scale + bias, or an entry of `values`."""

    role: str
    bits: Bits
    signed: bool = False
    scale: int = 1
    bias: int = 0
    values: Sequence[int] | None = None
    origin: Origin | None = None


Operand = Register | Immediate


def source(file: str, role: str, bits: Bits) -> Register:
    """A register that is only read."""
    return Register(file, role, bits)


def result(file: str, role: str, bits: Bits) -> Register:
    """A register that is only written."""
    return Register(file, role, bits, read=False, written=True)


def updated(file: str, role: str, bits: Bits) -> Register:
    """A register that is read and written."""
    return Register(file, role, bits, written=True)


@dataclass(frozen=True)
class Instruction:
    """One mnemonic. `late`, `early` and `unhurried` name operand roles or accumulators."""

    name: str
    opcode: int  # the word with every operand field zero
    operands: Sequence[Operand] = ()  # in the assembler's order
    steps: Sequence[str] = ()  # the core's functions, in order; none if it is not simulated
    constants: Mapping[str, int] = field(default_factory=dict)  # roles that no operand fills
    late: Sequence[str] = ()  # results that the very next instruction must wait for
    early: Sequence[str] = ()  # accumulators that it needs as early as its operands
    unhurried: Sequence[str] = ()  # operands that it needs a stage later, so never waits for

    @property
    def length(self) -> int:
        """Its size in bytes."""
        return length_of(self.opcode)

    @cached_property
    def mask(self) -> int:
        """The bits that belong to no operand."""
        fields = sum(1 << bit for operand in self.operands for bit in operand.bits)
        return (1 << 8 * self.length) - 1 - fields


def length_of(word: int) -> int:
    """An instruction's size in bytes, which its lowest four bits decide."""
    return 3 if word & 15 < 8 else 2 if word & 15 < 14 else 4
