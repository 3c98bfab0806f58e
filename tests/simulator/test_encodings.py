"""The instruction tables against GNU as and Capstone."""

import random
import re

import capstone
import pytest

from oidocli.errors import OidoError
from oidocli.simulator.isa.decoder import decode
from oidocli.simulator.isa.pie import PIE
from oidocli.simulator.isa.scalar import MAC16, SCALAR
from oidocli.simulator.lowering import step_number
from oidocli.simulator.machine import Machine
from oidocli.simulator.program import Program


@pytest.fixture(scope="module")
def gnu_vectors(shared):
    lines = (shared / "esp32s3" / "pie_encodings.tsv").read_text().splitlines()
    return [(text, bytes.fromhex(code)) for text, code in (line.split("\t") for line in lines)]


def test_decoder_reads_what_gnu_as_wrote(gnu_vectors):
    assert [str(decode(code)) for _, code in gnu_vectors] == [text for text, _ in gnu_vectors]
    assert {text.split()[0] for text, _ in gnu_vectors} == {row.name for row in PIE}


def test_macros_write_what_gnu_as_wrote(gnu_vectors, link):
    program = Program(link(assembly="start:\n" + "".join(f"{text}\n" for text, _ in gnu_vectors)))
    expected = b"".join(code for _, code in gnu_vectors)
    assert program.code_at(program.symbols["start"], len(expected)) == expected


def test_decoder_agrees_with_capstone():
    disassembler = capstone.Cs(capstone.CS_ARCH_XTENSA, capstone.CS_MODE_XTENSA_ESP32S3)
    rng = random.Random(1)
    vector = [row for row in PIE if row.name.startswith("ee.")]
    assert len(vector) == 217
    for row in vector:
        for _ in range(8):
            word = row.opcode | rng.getrandbits(8 * row.length) & ~row.mask
            code = word.to_bytes(row.length, "little")
            _, size, name, operands = next(disassembler.disasm_lite(code + bytes(4), 0))
            operands = re.sub(r"0x\w+", lambda number: str(int(number[0], 16)), operands)
            ours = str(decode(code)).partition(" ")
            # Capstone cuts a mnemonic at 31 characters.
            assert (size, name, operands) == (row.length, ours[0][:31], ours[2])


def test_gccs_multiply_accumulate(link):
    """GNU as wrote these bytes for wsr.acclo a2; mula.aa.ll a3, a4; rsr.acclo a2."""
    machine = Machine(link({"f": ".byte 0x20, 0x10, 0x13, 0x44, 0x03, 0x78, 0x20, 0x10, 0x03"}))
    assert machine.call("f", 5, 0x1234FFFE, 300) == 5 - 2 * 300


def test_no_word_is_two_instructions():
    rows = (*SCALAR, *MAC16, *PIE)
    overlapping = [
        (first.name, second.name)
        for n, first in enumerate(rows)
        for second in rows[:n]
        if (first.opcode ^ second.opcode) & first.mask & second.mask == 0
    ]
    assert overlapping == []


def test_the_core_has_every_step():
    assert all(step_number(step) for row in (*SCALAR, *MAC16, *PIE) for step in row.steps)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ee.vld.128.ip q0, a2, 2048", "2048 is not -2048..2032 in steps of 16"),
        ("ee.vld.128.ip q0, a2, 8", "8 is not -2048..2032 in steps of 16"),
        ("ee.vldbc.8.ip q0, a2, -1", "-1 is not 0..127"),
        ("ee.vsmulas.s16.qacc q0, q1, 8", "8 is not 0..7"),
        ("ee.zero.q q8", "q8 is not one of q0..q7"),
        ("ee.vld.128.ip q0, q1, 0", "q1 is not one of a0..a15"),
        ("ee.vadds.s8.ld.incp q1, a2, q1, q2, q3", "two outputs in one register"),
        ("ee.vzip.8 q3, q3", "two outputs in one register"),
        ("ee.vadds.s8 q0, q1", "missing value"),
        ("loop a2, 1f; .rept 86; nop; .endr; 1:", "out of range"),
    ],
)
def test_macros_refuse(link, line, message):
    with pytest.raises(OidoError, match=re.escape(message)):
        link({"f": line})
