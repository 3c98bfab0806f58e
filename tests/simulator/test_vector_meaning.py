"""Every simulated vector instruction, on random operands and states, against pie_model.py."""

import random
import re

import pytest
from simulator.pie_model import Chip, Refused, glue

from oidocli.simulator.isa.decoder import decode
from oidocli.simulator.isa.encoding import Register
from oidocli.simulator.isa.pie import PIE
from oidocli.simulator.machine import SimulationError

SIMULATED = [row for row in PIE if row.steps]
FORMS, TRIALS = 8, 6
MEMORY_BYTES = 1 << 17  # as far as a gather reaches
ADDRESSES = [f"a{n}" for n in range(4, 16)]
# The state as it lies in memory: a name and its bytes.
LAYOUT = [(f"q{n}", 16) for n in range(8)] + [("qacc", 40), ("accx", 8), ("sar_byte", 4)]
LAYOUT += [("sar", 4)] + [(name, 4) for name in (*ADDRESSES, *(f"f{n}" for n in range(16)))]
WORDS = [f"qacc_{half}_{n}" for half in "lh" for n in range(5)] + ["accx_0", "accx_1", "sar_byte"]


def move_state(store):
    lines = [f"{'st' if store else 'ld'}.qr q{n}, a2, {16 * n}" for n in range(8)]
    for n, name in enumerate([*WORDS, "sar"]):
        read, write = (f"{verb}{'s' if name == 'sar' else 'u'}r.{name} a3" for verb in "rw")
        place = f"a3, a2, {128 + 4 * n}"
        lines += [read, f"s32i {place}"] if store else [f"l32i {place}", write]
    for n, (name, _) in enumerate(LAYOUT[12:]):
        verb = ("s" if store else "l") + ("si" if name[0] == "f" else "32i")
        lines.append(f"{verb} {name}, a2, {184 + 4 * n}")
    return ";".join(lines)


def random_text(row, rng):
    while True:
        word = row.opcode | rng.getrandbits(8 * row.length) & ~row.mask
        decoded = decode(word.to_bytes(row.length, "little"))
        pairs = zip(row.operands, decoded.values, strict=True)
        named = [(f"{op.file}{n}", op.written) for op, n in pairs if isinstance(op, Register)]
        outputs = [name for name, written in named if written]
        addresses = {name for name, _ in named if name[0] == "a"}
        if len(set(outputs)) == len(outputs) and addresses <= set(ADDRESSES):
            return str(decoded)


def random_lanes(rng, bits, total):
    """Small lanes, which overflow nothing; extreme ones; or any."""
    top = 1 << bits - 1
    pick = rng.choice(
        [
            lambda: rng.randint(0, 11),
            lambda: rng.randint(-11, 11),
            lambda: rng.choice([-top, top - 1, -1, 0, 1]),
            lambda: rng.getrandbits(bits),
        ]
    )
    return glue([pick() for _ in range(total // bits)], bits)


def random_registers(text, rng, middle):
    kind = re.search(r"\.[su]?(8|16|32)\b", text)
    bits = 16 if "xq" in text or not kind else int(kind[1])
    registers = {name: rng.getrandbits(8 * size) for name, size in LAYOUT}
    registers |= {f"q{n}": random_lanes(rng, bits, 128) for n in range(8)}
    registers |= {name: rng.randrange(rng.choice([8, 20, 2**32])) for name in ADDRESSES}
    registers["qacc"] = random_lanes(rng, 20 if bits == 8 else 40, 320)
    registers["accx"], registers["sar_byte"] = random_lanes(rng, 40, 40), rng.randrange(16)
    registers["sar"] = rng.choice([rng.randrange(4), bits % 32, rng.randrange(34)])
    if re.search(r"\bv?(ld|st)", text):
        pointer = re.search(r"\ba\d+", text)[0]
        registers[pointer] = middle + 16 * rng.randrange(8) + rng.choice([0, 0, rng.randrange(16)])
    return registers


def packed(registers):
    return b"".join(int(registers[name]).to_bytes(size, "little") for name, size in LAYOUT)


@pytest.fixture(scope="module")
def bench(load):
    rng = random.Random(7)
    texts = {row.name: [random_text(row, rng) for _ in range(FORMS)] for row in SIMULATED}
    # Each case lies between one routine that loads the state and one that stores it.
    cases = "".join(
        f"{name}_{n}: {text}\nj store\n" for name in texts for n, text in enumerate(texts[name])
    )
    body = (
        f"s32i a3, a1, 0;{move_state(False)};l32i a3, a1, 0;jx a3;{cases}store:{move_state(True)}"
    )
    machine = load({"run": body})
    memory = machine.allocate(MEMORY_BYTES + 1024)
    return machine, texts, memory, machine.allocate(1024)


@pytest.mark.parametrize("name", [row.name for row in SIMULATED])
def test_meaning(bench, name):
    machine, texts, memory, state = bench
    rng, compared = random.Random(name), 0
    content = rng.randbytes(MEMORY_BYTES + 1024)
    for n, text in enumerate(texts[name]):
        for _ in range(TRIALS):
            model = Chip(random_registers(text, rng, memory + 256), bytearray(content), memory)
            machine.write(memory, content)
            machine.write(state, packed(model.registers))
            arguments = ("run", state, machine.address(f"{name}_{n}"))
            try:
                model.execute(text)
            except Refused:
                with pytest.raises(SimulationError, match=re.escape(text)):
                    machine.call(*arguments)
                continue
            machine.call(*arguments)
            expected = packed(model.registers)
            assert machine.read(state, len(expected)).tobytes() == expected, text
            assert machine.read(memory, len(content)).tobytes() == model.memory, text
            compared += 1
    assert compared >= 3


def test_only_pins_and_fft_steps_are_left_out():
    left_out = [row.name for row in PIE if not row.steps]
    assert all(re.search("gpio|fft|ua_state|bitrev|threadptr|f[cs]r", name) for name in left_out)
