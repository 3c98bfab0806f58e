"""Building, calling and counting."""

import random

import numpy as np
import pytest

from oidocli.errors import OidoError
from oidocli.native.simulator import lib
from oidocli.simulator.machine import Machine
from oidocli.simulator.toolchain import build

PROGRAM = f"""
#include <stdint.h>
int weigh(int a, int b, int c, int d, int e, int f, int g, int h, float i) {{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + (int)(4 * i);
}}
const int16_t table[] = {{3, -5, 7}};
int look_up(int index) {{ return table[index]; }}
void divide(int64_t *io) {{ io[2] = io[0] / io[1]; io[3] = (uint64_t)io[0] / io[1]; }}
void remainders(int64_t *io) {{ io[2] = io[0] % io[1]; io[3] = (uint64_t)io[0] % io[1]; }}
void spin(int count);
void staged(void) {{
    spin(10);
    *(volatile uint32_t *){lib.SIM_STAGE} = 3;
    spin(1000);
}}
"""


@pytest.fixture(scope="module", params=["iram", "flash"])
def machine(load, request):
    return load({"spin": "1: addi a2, a2, -1; bnez a2, 1b"}, c=PROGRAM, code_in=request.param)


def test_arguments_go_in_registers_and_on_the_stack(machine):
    assert machine.call("weigh", 1, 1, 1, 1, 1, 1, 10, -100, 0.75) == 21 + 70 - 800 + 3


def test_tables_are_loaded(machine):
    assert machine.call("look_up", 1) == -5
    assert machine.read(machine.address("table"), 3, np.int16).tolist() == [3, -5, 7]


def test_counts_by_stage_and_function(machine):
    machine.reset()
    machine.call("staged")
    assert machine.counts_by_function()["spin"].instructions == 2 * 1010 + 4
    assert machine.counts_by_function(stage=3)["spin"].instructions == 2 * 1000 + 2
    stages = machine.counts_by_stage()
    assert list(stages) == [0, 3]
    assert stages[0] + stages[3] == machine.counts


@pytest.mark.parametrize("memory", ["internal", "psram"])
def test_memory_functions(machine, memory):
    rng = random.Random(0)
    expected = bytearray(rng.randbytes(256))
    base = machine.put(bytes(expected), memory)
    for _ in range(200):
        to, source = (rng.randrange(32) * rng.choice([1, 4]) for _ in range(2))
        count = rng.randrange(100)
        left, right = expected[to : to + count], expected[source : source + count]
        order = machine.call("memcmp", base + to, base + source, count)
        assert np.sign(order) == (left > right) - (left < right)
        name = rng.choice(["memmove", "memset"])
        argument = base + source if name == "memmove" else source + 256
        assert machine.call(name, base + to, argument, count) == base + to
        expected[to : to + count] = right if name == "memmove" else [source] * count
        assert machine.read(base, 256).tobytes() == expected
        expected[:] = rng.randbytes(256)
        machine.write(base, bytes(expected))


def test_64_bit_division(machine):
    rng, io = random.Random(0), machine.allocate(32)
    for _ in range(100):
        x, y = ((rng.getrandbits(rng.randint(1, 62)) + 1) * rng.choice([1, -1]) for _ in range(2))
        signed = abs(x) // abs(y) * (1 if x * y > 0 else -1)
        unsigned = divmod(x % 2**64, y % 2**64)
        machine.write(io, np.array([x, y], np.int64))
        for name, expected in (
            ("divide", (signed, unsigned[0])),
            ("remainders", (x - signed * y, unsigned[1])),
        ):
            machine.call(name, io)
            assert machine.read(io + 16, 2, np.uint64).tolist() == [v % 2**64 for v in expected]


def test_assembly_has_the_preprocessor_macros_and_expressions(load):
    source = r"""
#ifdef OIDO_ESP32S3
#define pointer a2
#define LANES 8
#endif
    .macro gather first, count
    .set offset, \first
    .rept \count
    .if offset != 1
    ld.qr q1, pointer, offset * 2 * LANES - 16
    ee.vadds.s16 q0, q0, q1
    .endif
    .set offset, offset + 1
    .endr
    .endm
    """
    body = r".irp n, 0, 1; ee.zero.q q\n; .endr; gather 0, 4; ee.movi.32.a q0, a2, 3 - 3"
    machine = load({"f": body}, assembly=source)
    rows = machine.put(np.repeat(np.array([1, 10, 100, 1000], np.int16), 8))
    assert machine.call("f", rows + 16) & 0xFFFF == 1101


def test_align_counts_bytes_as_in_gnu_as(load):
    machine = load(assembly=".data\n.align 16\nfirst: .byte 1\n.align 4\nsecond: .byte 2\n.text\n")
    assert machine.address("second") - machine.address("first") == 4


def test_loop_bodies_start_on_a_word(load):
    body = ".rept {0}; nop; .endr; loopgtz a2, 1f; body_{0}: addi a3, a3, 2; 1: mov a2, a3"
    machine = load({f"f{n}": body.format(n) for n in range(4)})
    assert [machine.address(f"body_{n}") % 4 for n in range(4)] == [0] * 4
    assert [machine.call(f"f{n}", n, 0) for n in range(4)] == [0, 2, 4, 6]


def test_the_cache_follows_headers_and_flags(xtensa_tools, tmp_path):
    source, header = tmp_path / "f.c", tmp_path / "value.h"
    source.write_text('#include "value.h"\nint f(void) { return VALUE + MORE; }\n')
    header.write_text("#define VALUE 1\n")
    first = build([source], flags=["-DMORE=0"])
    made = first.stat().st_mtime_ns
    assert build([source], flags=["-DMORE=0"]).stat().st_mtime_ns == made
    assert Machine(build([source], flags=["-DMORE=10"])).call("f") == 11
    header.write_text("#define VALUE 2\n")
    assert Machine(build([source], flags=["-DMORE=0"])).call("f") == 2


def test_a_library_call_that_the_chip_would_pay_dearly_for_does_not_link(link):
    with pytest.raises(OidoError, match="__divsf3"):
        link(c="float f(float x, float y) { return x / y; }")


def test_missing_tools_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OidoError, match="apt install clang-22 llvm-22 binutils-xtensa-lx106"):
        build([])
