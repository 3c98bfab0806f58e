"""The whole engine on the simulated chip."""

import numpy as np
import pytest

from oidocli.engine import EXTERNAL_BYTES, Engine
from oidocli.errors import OidoError
from oidocli.simulator.chip import SimulatedChip, engine_program
from oidocli.simulator.timing import CLOCK_HZ, Counts
from oidocli.speech import known_answer_clip


@pytest.fixture(scope="module")
def chip(xtensa_tools, int8_build):
    return SimulatedChip(int8_build.image)


@pytest.fixture(scope="module")
def run(chip):
    return chip.run(known_answer_clip())


def test_it_hears_what_the_host_hears(run, int8_build):
    host = Engine(int8_build.image)
    assert run.transcript == host.transcribe(known_answer_clip())
    assert run.transcript.words
    assert 0 < run.psram_bytes <= EXTERNAL_BYTES


def test_a_run_owes_nothing_to_earlier_ones(chip, run):
    chip.run(np.random.default_rng(0).integers(-9000, 9000, 5000, dtype=np.int16))
    assert chip.run(known_answer_clip()) == run


def test_stages_and_functions_add_up(run):
    for parts in (run.stages, run.functions):
        total = sum(parts.values(), Counts())
        assert total.instructions == run.total.instructions
        assert total.cycles == pytest.approx(run.total.cycles)
    assert run.stages["idle"].cycles < run.total.cycles / 100


def test_work_that_keeps_up_with_the_audio_does_not_delay_the_text(run):
    hidden = run.total.cycles - run.final_text_seconds * CLOCK_HZ
    assert 0 < hidden <= run.stages["log_mel"].cycles + run.stages["idle"].cycles
    assert run.final_text_seconds < run.pessimistic_final_text_seconds


def test_no_audio_gives_no_text(chip):
    assert chip.run(np.zeros(0, np.int16)).transcript.text == ""


def test_too_little_memory_is_explained(xtensa_tools, int8_build):
    with pytest.raises(OidoError, match=r"needs .* of internal RAM"):
        SimulatedChip(int8_build.image, internal_bytes=4096, elf=engine_program())
