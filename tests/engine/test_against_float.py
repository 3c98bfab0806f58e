"""The integer engine against ONNX Runtime's float model, on small models of odd dimensions."""

from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from support.random_model import random_conformer, with_enhancer
from support.small_image import changed, image_of, score_error, speech

from oidocli.engine import Engine
from oidocli.model.checkpoint import load_checkpoint
from oidocli.model.conformer import Streaming
from oidocli.model.reference import Reference
from oidocli.simulator.chip import SimulatedChip

NEMO_FILES = Path(__file__).parents[1] / "model" / "data"
HOP = 160
SHORTEST = 20 * HOP  # anything shorter is not speech
# Far positions are scored by group, which suits trained models only. Within this reach, what is
# left is the arithmetic's own error.
EXACT_POSITIONS = {"position_reach": 128}
TOLERANCE = 0.04


def with_features(**changes):
    model = random_conformer()
    return replace(model, features=replace(model.features, **changes))


def with_pieces(*pieces):
    return replace(random_conformer(3, pieces=len(pieces)), pieces=pieces)


MODELS = {
    "plain": random_conformer,
    "nothing in sixteens": lambda: random_conformer(
        1, width=36, heads=3, hidden=100, taps=5, mels=20, channels=10, pieces=17
    ),
    "narrow hidden layer": lambda: random_conformer(2, width=50, heads=5, hidden=20, taps=3),
    "sixteen heads": lambda: random_conformer(width=32, heads=16, layers=1),
    "widest": lambda: random_conformer(
        width=496, heads=4, hidden=520, taps=63, mels=128, channels=24, pieces=300, layers=1
    ),
    "reduced front end": lambda: random_conformer(channels=36),
    "zero biases": lambda: changed(random_conformer(), ("bias", "offset"), np.zeros_like),
    "no pre-emphasis": lambda: with_features(preemphasis=0.0),
    "tiny log guard": lambda: with_features(log_guard=float(np.finfo(np.float32).tiny)),
    "fixed statistics": lambda: with_features(
        fixed_mean=np.linspace(-8, -12, 32, dtype=np.float32),
        fixed_deviation=np.linspace(4, 3, 32, dtype=np.float32),
    ),
    "bare space": lambda: with_pieces("", " ", "a", " b", "é", " " + "x" * 62),
    "enhancer": lambda: with_enhancer(random_conformer()),
    "enhancer wider than the model": lambda: with_enhancer(
        random_conformer(width=20, mels=12), width=112, hidden=240, taps=31, layers=1
    ),
    "tiny.nemo": lambda: load_checkpoint(NEMO_FILES / "tiny.nemo"),
    "options.nemo": lambda: load_checkpoint(NEMO_FILES / "options.nemo"),
}


@cache
def built(name, **settings):
    model = MODELS[name]()
    rank = 32 if name == "reduced front end" else None
    return model, image_of(model, front_end_rank=rank, **settings)


@pytest.mark.parametrize("name", MODELS)
def test_scores_are_near_the_float_ones(name):
    model, image = built(name, **EXACT_POSITIONS)
    expected = Reference(model, threads=1).scores(speech())
    error = score_error(expected, Engine(image).scores(speech()))
    assert error < (2 if name == "reduced front end" else 1) * TOLERANCE, error


def test_far_positions_are_scored_roughly():
    model, image = built("plain", position_reach=16)
    expected = Reference(model, threads=1).scores(speech())
    assert TOLERANCE < score_error(expected, Engine(image).scores(speech())) < 3 * TOLERANCE


@pytest.mark.parametrize(
    "name", ["plain", "nothing in sixteens", "narrow hidden layer", "widest", "enhancer"]
)
def test_four_bit_weights(name, program):
    model, image = built(name, weight_bits=4, **EXACT_POSITIONS)
    engine, clip = Engine(image), speech()[8000:19100]
    error = score_error(Reference(model, threads=1).scores(speech()), engine.scores(speech()))
    assert error < 5 * TOLERANCE, error
    assert len(image) < len(built(name, **EXACT_POSITIONS)[1])
    assert SimulatedChip(image, elf=program).run(clip).transcript == engine.transcribe(clip)


@pytest.mark.parametrize(("chunk", "left"), [(16, 0), (16, 16), (16, 48), (32, 128), (48, 48)])
def test_a_stream_is_near_the_float_model_run_in_chunks(chunk, left):
    settings = {"chunk_frames": chunk, "left_frames": left, "look_ahead_frames": 0}
    model, image = built("fixed statistics", streaming=True, **settings, **EXACT_POSITIONS)
    reference = Reference(model, threads=1, streaming=Streaming(chunk, left))
    # Cuts at, just past and just short of a chunk's end.
    for hops in (4 * 96 - 1, 4 * 96, 4 * 96 + 1, 4 * 96 + 5, 410):
        clip = speech()[: hops * HOP]
        error = score_error(reference.scores(clip), Engine(image).scores(clip))
        assert error < TOLERANCE, hops


@pytest.mark.parametrize("name", MODELS)
def test_the_simulated_chip_gives_the_hosts_result(name, program):
    image, clip = built(name, **EXACT_POSITIONS)[1], speech()[8000:19100]
    assert SimulatedChip(image, elf=program).run(clip).transcript == Engine(image).transcribe(clip)


@pytest.mark.parametrize("name", ["plain", "bare space"])
def test_the_text_is_the_greedy_reading_of_the_scores(name):
    model, image = built(name, **EXACT_POSITIONS)
    engine = Engine(image)
    scores = engine.scores(speech())
    best = scores.shape[1] - 1 - scores[:, ::-1].argmax(1)  # a tie goes to the later class
    words = "".join((*model.pieces, "")[piece] for piece, _ in groupby(best)).split()
    transcript = engine.transcribe(speech())
    assert len(words) > 5
    assert transcript.text == " ".join(words)
    assert [word.text for word in transcript.words] == words
    times = [time for word in transcript.words for time in (word.start, word.end)]
    assert times == sorted(times)
    assert times[-1] <= len(scores) * 0.04


@pytest.mark.parametrize("samples", [0, 1, 159, 160, 161, 400, 1600, SHORTEST - 1])
def test_a_moment_of_audio_gives_nothing(samples):
    engine = Engine(built("plain", **EXACT_POSITIONS)[1])
    assert not engine.scores(speech()[8000:][:samples]).size
    assert engine.transcribe(speech()[8000:][:samples]).text == ""


@pytest.mark.parametrize("name", ["nothing in sixteens", "enhancer"])
def test_every_remainder_of_frames_up_to_a_full_window(name):
    model, image = built(name, window_seconds=2, **EXACT_POSITIONS)
    engine, reference = Engine(image), Reference(model, threads=1)
    window = engine.describe().window_samples
    every_hop = [hops * HOP + (0, 1, 159)[hops % 3] for hops in range(20, 20 + 4 * 16 + 4)]
    for samples in [*every_hop, window - 1, window, window + 1, window + HOP - 1]:
        clip = speech()[8000:][:samples]
        error = score_error(reference.scores(clip), engine.scores(clip))
        assert error < TOLERANCE, samples


def test_a_long_stream_keeps_its_running_statistics():
    settings = {"chunk_frames": 32, "look_ahead_frames": 8, "left_frames": 32}
    period = speech()[: 3 * 32 * 4 * HOP]  # three chunks
    scores = Engine(built("plain", streaming=True, **settings)[1]).scores([period] * 160)
    by_period = scores.reshape(160, 3 * 32, -1)
    assert max(score_error(by_period[20], later) for later in by_period[21:-1]) < TOLERANCE


def test_the_longest_window():
    model, image = built("plain", window_seconds=40, position_reach=512)
    clip = np.resize(speech(), 40 * 16000)
    error = score_error(Reference(model, threads=1).scores(clip), Engine(image).scores(clip))
    assert error < 2 * TOLERANCE, error
