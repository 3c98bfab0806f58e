"""From machine code to an instruction of the tables and the values of its operands."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from oidocli.simulator.isa.encoding import Instruction, Operand, Origin, Register, length_of
from oidocli.simulator.isa.pie import PIE
from oidocli.simulator.isa.scalar import MAC16, SCALAR


@dataclass(frozen=True)
class Decoded:
    """An instruction in a program. Offsets among its values have become addresses."""

    instruction: Instruction
    values: tuple[int, ...]

    def __str__(self) -> str:
        operands = ", ".join(
            f"{operand.file}{value}"
            if isinstance(operand, Register)
            else f"{value:#x}"
            if operand.origin
            else str(value)
            for operand, value in zip(self.instruction.operands, self.values, strict=True)
        )
        return f"{self.instruction.name} {operands}".strip()


def decode(code: bytes, address: int = 0) -> Decoded | None:
    """The instruction that `code` starts with, or None if there is no such instruction."""
    length = length_of(code[0])
    word = int.from_bytes(code[:length], "little")
    instruction = _identify(word) if len(code) >= length else None
    if instruction is None:
        return None
    values = tuple(_value(operand, word, address) for operand in instruction.operands)
    return Decoded(instruction, values)


@cache
def _by_mask() -> dict[int, dict[int, Instruction]]:
    tables: dict[int, dict[int, Instruction]] = defaultdict(dict)
    for instruction in (*SCALAR, *MAC16, *PIE):
        tables[instruction.mask][instruction.opcode] = instruction
    return tables


def _identify(word: int) -> Instruction | None:
    for mask, table in _by_mask().items():
        if instruction := table.get(word & mask):
            return instruction
    return None


def _value(operand: Operand, word: int, address: int) -> int:
    field = sum((word >> bit & 1) << place for place, bit in enumerate(operand.bits))
    if isinstance(operand, Register):
        return field
    if operand.values:
        return operand.values[field]
    if operand.signed and field >> len(operand.bits) - 1:
        field -= 1 << len(operand.bits)
    origin = {
        None: 0,
        Origin.BRANCH: address + 4,
        Origin.CALL: (address & ~3) + 4,
        Origin.LITERAL: (address + 3) & ~3,
    }[operand.origin]
    return origin + field * operand.scale + operand.bias
