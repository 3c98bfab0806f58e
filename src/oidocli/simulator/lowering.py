"""Turns a decoded instruction into what the core runs: its steps, its cost and its hazards."""

from functools import cache
from typing import Any

from oidocli.native.simulator import lib
from oidocli.simulator import timing
from oidocli.simulator.isa.decoder import Decoded
from oidocli.simulator.isa.encoding import Register
from oidocli.simulator.program import Program

_FIRST_BIT = {"a": lib.SIM_BIT_A, "f": lib.SIM_BIT_F, "q": lib.SIM_BIT_Q}
_ACCUMULATOR_BITS = {
    "accx": 1 << lib.SIM_BIT_ACCX,
    "qacc_l": 1 << lib.SIM_BIT_QACC_L,
    "qacc_h": 1 << lib.SIM_BIT_QACC_H,
}


class UnsupportedError(Exception):
    """The instruction has no defined result here; the message says why."""


def lower(decoded: Decoded, address: int, program: Program) -> dict[str, Any]:
    """The members of a `sim_instruction`."""
    instruction = decoded.instruction
    if not instruction.steps:
        raise UnsupportedError("this instruction is not simulated")
    roles = dict(instruction.constants)
    roles.update(
        (op.role, value) for op, value in zip(instruction.operands, decoded.values, strict=True)
    )
    if "index" in roles:
        roles["index_mask"] = 0xFFFFFFFF
    if instruction.name == "l32r":
        literal = program.code_at(roles["target"], 4)
        if len(literal) < 4:
            raise UnsupportedError("its literal is outside the program")
        roles["imm"] = int.from_bytes(literal, "little", signed=True)

    registers = [operand for operand in instruction.operands if isinstance(operand, Register)]
    outputs = [(register.file, roles[register.role]) for register in registers if register.written]
    if len(set(outputs)) < len(outputs):
        raise UnsupportedError("two outputs in one register")
    reached = [roles[register.role] for register in registers if register.file == "a"]
    reached.append(instruction.constants.get("d", 0))  # where a call leaves its return address

    steps = list(instruction.steps)
    if any(register.file == "f" and register.read for register in registers):
        steps.insert(0, "await_floats")
    if address >= lib.SIM_FLASH_CODE:
        steps.insert(0, "fetch")

    bits = _ACCUMULATOR_BITS | {
        register.role: 1 << _FIRST_BIT[register.file] + roles[register.role]
        for register in registers
        if register.file in _FIRST_BIT
    }
    needed = [r.role for r in registers if r.read and r.role not in instruction.unhurried]
    straddles = address % timing.FETCH_BYTES + instruction.length > timing.FETCH_BYTES
    return {
        "address": address,
        "length": instruction.length,
        "quads": max(reached) // 4 + 1,
        "function": program.function_at(address) + 1,
        "ticks": timing.ticks(timing.issue_cycles(instruction)),
        "reads": sum({bits.get(name, 0) for name in (*needed, *instruction.early)})
        | straddles << lib.SIM_BIT_FETCH,
        "late": sum({bits[name] for name in instruction.late}),
        "operands": roles,
        "steps": [step_number(step) for step in steps],
    }


@cache
def step_number(name: str) -> int:
    number: int = lib.sim_find_step(name.encode())
    if not number:
        raise LookupError(f"the core has no step named {name}")
    return number
