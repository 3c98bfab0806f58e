"""Each thing that the simulator refuses, beside the nearest thing that it accepts."""

import numpy as np
import pytest

from oidocli.errors import OidoError
from oidocli.native.simulator import lib
from oidocli.simulator.machine import SimulationError

INTERNAL_END = lib.SIM_INTERNAL + lib.SIM_INTERNAL_BYTES
RAM = INTERNAL_END - 256
PSRAM_END = lib.SIM_PSRAM + lib.SIM_PSRAM_BYTES
FILL = (
    "ee.movi.32.q q0, a2, 0; ee.movi.32.q q0, a2, 1; ee.movi.32.q q0, a2, 2; ee.movi.32.q q0, a2, 3"
)
PRELOAD = f"movi a4, {lib.SIM_PRELOAD_ADDRESS}; s32i a2, a4, 0; s32i a3, a4, 4"


def repeated(instruction):
    return f"{FILL}; ee.zero.qacc; ee.zero.accx; loop a3, 1f; {instruction}; 1:"


# A name: the code, arguments that pass, arguments that do not, and the message.
RULES = {
    "word": ("l32i a2, a2, 0", [RAM + 4], [RAM + 2], "misaligned 4-byte"),
    "half": ("s16i a3, a2, 0", [RAM + 2], [RAM + 1], "misaligned 2-byte"),
    "vector": ("ee.vld.128.ip q0, a2, 0", [RAM], [RAM + 8], "misaligned 16-byte"),
    "past_ram": ("l8ui a2, a2, 0", [INTERNAL_END - 1], [INTERNAL_END], "outside the chip"),
    "past_psram": ("s8i a2, a2, 0", [PSRAM_END - 1], [PSRAM_END], "outside the chip"),
    "null": ("l32i a2, a2, 0", [lib.SIM_FLASH], [0], "read at 0x00000000"),
    "over_code": ("s32i a2, a2, 0", [RAM], [lib.SIM_INTERNAL], "outside the chip"),
    "flash": ("s32i a2, a2, 0", [lib.SIM_PSRAM], [lib.SIM_PSRAM - 4], "write to flash"),
    "stack": ("beqz a2, 1f; addi a10, a2, -1; call8 stack; 1:", [120], [130], "stack overflow"),
    "alloca": ("sub a2, a1, a2; movsp a1, a2", [8000], [8192], "stack overflow"),
    "runaway": ("1: addi a2, a2, -1; bnez a2, 1b", [1000], [0], "runaway"),
    "wild_jump": ("beqz a2, 1f; jx a2; 1:", [0], [RAM], "outside the program"),
    "lost_return": ("movnez a0, a2, a2", [0], [5], "not this function's return address"),
    "unknown": ("beqz a2, 1f; .byte 0, 0, 0; 1:", [0], [1], "unknown instruction 00 00 00"),
    "fft": ("beqz a2, 1f; ee.bitrev q0, a2; 1:", [0], [1], "not simulated"),
    "twice": ("beqz a2, 1f; .byte 0xd4, 0x03, 0xcc; 1:", [0], [1], "two outputs in one register"),
    "divide": ("quos a2, a2, a2", [1], [0], "division by zero"),
    "qacc_8": (
        repeated("ee.vmulas.s8.qacc q0, q0"),
        [0x80808080, 31],
        [0x80808080, 32],
        "QACC sat",
    ),
    "qacc_u8": (repeated("ee.vmulas.u8.qacc q0, q0"), [-1, 16], [-1, 17], "QACC saturates"),
    "qacc_16": (
        repeated("ee.vsmulas.s16.qacc q0, q0, 0"),
        [0x80008000, 511],
        [0x80008000, 512],
        "QACC",
    ),
    "accx": (repeated("ee.vmulas.s16.accx q0, q0"), [0x80008000, 63], [0x80008000, 64], "ACCX sat"),
    "sar_right": ("wsr.sar a2; ee.vsr.32 q0, q0", [31], [32], "SAR is 32"),
    "sar_product": ("ee.zero.q q0; ssl a2; ee.vmul.s8 q0, q0, q0", [1], [0], "SAR is 32"),
    "left": (f"{FILL}; ssai 1; ee.vsl.32 q0, q0", [-(2**30)], [2**30], "overflows its lane"),
    "product": (f"{FILL}; ssai 0; ee.vmul.s16 q0, q0, q0", [181], [182], "overflows its lane"),
    "relu": (f"{FILL}; ee.vrelu.s8 q0, a3, a4", [0xC0, 2], [0xC0, 3], "overflows its lane"),
    "slope": ("ee.zero.q q0; ee.vrelu.s16 q0, a2, a3", [0x7FFF], [0x8000], "negative multiplier"),
    "prelu": (f"{FILL}; ee.vprelu.s8 q1, q0, q0, a3", [0xF5], [0xF4], "overflows its lane"),
    "srs": ("ee.srs.accx a3, a3, 0; beqz a2, 1f; ee.srs.accx a3, a3, 1; 1:", [0], [1], "only 0"),
    "srcmb": ("beqz a2, 1f; ee.srcmb.s8.qacc q0, a3, 1; 1:", [0], [1], "only 0"),
    "cmul": ("ssai 0; beqz a2, 1f; ee.cmul.s16 q0, q0, q1, 0; 1:", [0], [1], "also a source"),
    "pair": ("ee.slcxxp.2q q0, q1, a2, a3", [15], [16], "more than 15"),
    "index": (
        f"{FILL}; ee.ldxq.32 q1, q0, a3, 0, 0",
        [32767, lib.SIM_PSRAM],
        [32768, lib.SIM_PSRAM],
        "negative",
    ),
    "preload_ram": (PRELOAD, [lib.SIM_FLASH, 64], [RAM, 64], "outside flash and PSRAM"),
    "preload_size": (PRELOAD, [lib.SIM_FLASH, 65536], [lib.SIM_FLASH, 65537], "more than the data"),
}


@pytest.fixture(scope="module")
def machine(load):
    return load({name: rule[0] for name, rule in RULES.items()})


@pytest.mark.parametrize("name", RULES)
def test_rule(machine, name):
    _, good, bad, message = RULES[name]
    with pytest.raises(SimulationError, match=rf"stopped at {name}\+0x.*{message}"):
        machine.call(name, *bad, limit=100_000)
    machine.call(name, *good, limit=100_000)


def test_a_fault_names_the_offset_and_the_instruction(machine):
    with pytest.raises(SimulationError) as caught:
        machine.call("vector", RAM + 8)
    assert "at vector+0x3 (ee.vld.128.ip q0, a2, 0): misaligned" in caught.value.problem


@pytest.mark.parametrize(
    ("memory", "size"),
    [("internal", 416 << 10), ("psram", (8 << 20) + 1), ("flash", (16 << 20) + 1)],
)
def test_no_more_memory_than_the_chip_has(machine, memory, size):
    with pytest.raises(OidoError, match="bytes left"):
        machine.allocate(size, memory)


def test_clamping_that_an_instruction_is_for_is_allowed(load):
    machine = load({"f": f"{FILL}; ee.vadds.s16 q0, q0, q0; ee.movi.32.a q0, a2, 0"})
    assert np.int32(machine.call("f", 0x8001_7000)).view(np.uint32) == 0x8000_7FFF
