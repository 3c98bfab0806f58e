"""Conformer-CTC Small on real speech: accuracy, memory, and the same bits on every device."""

import re
from contextlib import closing

import numpy as np
import pytest
from board.wire import flash_with
from engine.real_speech import dev_clips

from oidocli.bench.scoring import score
from oidocli.board.client import connect
from oidocli.board.virtual import VirtualBoard
from oidocli.engine import SAMPLE_RATE, Engine
from oidocli.quantize.drift import GREATEST_DRIFT
from oidocli.simulator.chip import SimulatedChip
from oidocli.speech import CHECK_TEXT, check_clip


@pytest.fixture(scope="module")
def host(int8_build):
    return Engine(int8_build.image)


@pytest.fixture(scope="module")
def chip(int8_build, program):
    return SimulatedChip(int8_build.image, elf=program)


@pytest.fixture(scope="module")
def clips(librispeech):
    both = dev_clips(librispeech, "dev-clean") + dev_clips(librispeech, "dev-other")
    return sorted(both, key=lambda clip: len(clip.samples))


def test_the_build_has_hardly_drifted(int8_build):
    assert int8_build.manifest.drift < GREATEST_DRIFT / 100


def test_it_makes_about_the_float_models_errors(host, clips, checkpoint):
    clips = clips[:120]  # the rest, the long ones, would double the time
    lines = (checkpoint.parent / "float-transcripts.tsv").read_text(encoding="utf-8").splitlines()
    by_name = dict(line.split("\t") for line in lines)
    spoken, in_float = [clip.text for clip in clips], [by_name[clip.name] for clip in clips]
    heard = [host.transcribe(clip.samples).text for clip in clips]
    assert score(spoken, heard).wer <= score(spoken, in_float).wer + 0.3
    assert score(in_float, heard).wer < 1.5


def test_host_virtual_board_and_simulated_chip_agree(host, chip, clips, int8_build):
    with (
        closing(VirtualBoard(flash_with(int8_build.image))) as virtual,
        connect(virtual.url) as board,
    ):
        for clip in clips[:27]:
            expected = host.transcribe(clip.samples)
            assert expected.words, clip.name
            assert board.transcribe(clip.samples) == expected, clip.name
            assert chip.run(clip.samples).transcript == expected, clip.name


def test_twenty_seconds_fit_the_chips_memory(host, chip, clips):
    samples = clips[-1].samples[: 20 * SAMPLE_RATE]
    run = chip.run(samples)
    assert run.audio_seconds == 20
    assert run.transcript == host.transcribe(samples)
    assert run.sram_bytes <= 256 * 1024
    assert run.psram_bytes <= 8 * 1024 * 1024


def test_long_audio_is_split_at_pauses(host, librispeech):
    """Each utterance's words come once, in its own stretch of time."""
    parts = dev_clips(librispeech, "dev-clean")[20:40]
    whole = host.transcribe(part.samples for part in parts)
    ends = np.cumsum([len(part.samples) for part in parts]) / SAMPLE_RATE
    assert ends[-1] > 2.5 * host.describe().window_samples / SAMPLE_RATE

    spoken, heard = [part.text for part in parts], [[] for _ in parts]
    for word in whole.words:
        heard[np.searchsorted(ends, (word.start + word.end) / 2)].append(word.text)
    # With several speakers in each window, the float model makes 9.8 % of errors on these.
    assert score(spoken, [" ".join(words) for words in heard]).wer < 11
    assert max(abs(len(h) - len(s.split())) for h, s in zip(heard, spoken, strict=True)) <= 2


def sure_words(text):
    """In a full window of the check clip repeated, the float model too garbles "river and"."""
    return re.sub(r"along the .{3,12} watched", "along the watched", text).split()


def test_no_word_is_lost_or_doubled_at_a_split(host):
    assert sure_words(host.transcribe([check_clip()] * 20).text) == sure_words(CHECK_TEXT) * 20


@pytest.mark.parametrize("extra", [-1, 1, 160, 3000])
def test_speech_to_the_very_end_of_a_window_is_kept(host, extra):
    length = host.describe().window_samples + extra
    count = length // len(check_clip())
    samples = np.pad(np.tile(check_clip(), count), (length % len(check_clip()), 0))
    assert sure_words(host.transcribe(samples).text) == sure_words(CHECK_TEXT) * count
