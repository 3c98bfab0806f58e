"""On a chip that gives an instruction another meaning than we read, results stay right."""

from dataclasses import replace

import pytest
from support.random_model import random_conformer
from support.small_image import image_of, speech

from oidocli.engine import KERNELS, Engine
from oidocli.simulator import machine
from oidocli.simulator.chip import SimulatedChip
from oidocli.simulator.isa.pie import PIE
from oidocli.simulator.isa.scalar import SCALAR
from oidocli.simulator.lowering import lower

INSTRUCTIONS = {instruction.name: instruction for instruction in (*SCALAR, *PIE)}


@pytest.fixture(scope="module")
def image():
    """With 4-bit weights, so that every kernel runs."""
    model = random_conformer(width=12, heads=1, hidden=20, taps=3, mels=4, channels=20, layers=1)
    return image_of(model, weight_bits=4)


# Part of "KERNEL INSTRUCTION", what the chip does in its place, and the kernels that it spoils.
MISREADINGS = [
    ("sub.s", "add.s", "mel_energies"),
    ("vmax.s8", "vmin.s8", "unpack"),
    ("srcmb.s16", "srcmb.s8", "product gate depthwise convolve_patches normalize"),
    ("vunzip.16", "vunzip.8", "highest peak"),
    ("s16.accx.ld", "s8.accx.ld", "moments exponentiate"),
    ("add_scaled ee.vadds", "add_scaled ee.vsubs", "add_scaled"),
    ("vmax.s16.st", "vmin.s16.st", "rectify convolve_patches"),
    ("vunzip.8", "vzip.8", "narrow high_bytes narrow_weights"),
    ("srcq.128.st.incp", "zero.qacc", "spread"),
    ("srs.accx", "zero.accx", "moments narrow exponentiate narrow_weights"),
]


def test_a_right_chip_keeps_every_kernel(image, program):
    assert SimulatedChip(image, elf=program).describe().fallen_kernels == ()


def test_every_kernel_has_a_misreading():
    assert {name for *_, names in MISREADINGS for name in names.split()} == set(KERNELS)


@pytest.mark.parametrize(("part", "as_if", "fallen"), MISREADINGS)
def test_the_kernels_with_a_wrong_instruction_fall_back_alone(
    image, program, monkeypatch, part, as_if, fallen
):
    def lower_wrongly(decoded, address, program):
        line = f"{program.place_of(address).partition('+')[0]} {decoded.instruction.name}"
        if line.startswith("oido_pie_") and part in line:
            steps = INSTRUCTIONS[line.replace(part, as_if).split()[1]].steps
            decoded = replace(decoded, instruction=replace(decoded.instruction, steps=steps))
        return lower(decoded, address, program)

    monkeypatch.setattr(machine, "lower", lower_wrongly)
    chip, clip = SimulatedChip(image, elf=program), speech()[8000:16000]
    assert set(chip.describe().fallen_kernels) == set(fallen.split())
    run = chip.run(clip)
    assert run.transcript == Engine(image).transcribe(clip)
    in_assembly = {name for name in KERNELS if f"oido_pie_{name}" in run.functions}
    assert in_assembly == set(KERNELS) - set(fallen.split())
