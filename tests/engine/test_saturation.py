"""Models and audio made to fill the accumulators. The simulator faults if a lane clamps, and the
sanitized build counts additions that saturate a row of sums."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from engine.sanitizers import Outcome
from support.random_model import random_conformer
from support.small_image import changed, integer_model_of, packed, speech

from oidocli.engine import SAMPLE_RATE, Engine
from oidocli.native.engine import lib
from oidocli.simulator.chip import SimulatedChip

WIDE = {"width": 176, "heads": 2, "hidden": 352, "channels": 176, "mels": 8, "layers": 1}
OUTPUTS = ("down.weight", "output.weight", "project.weight")


def all_alike(weights):
    return np.abs(weights).mean()


def alike_within_rows(weights):
    """Unlike `all_alike`, this survives a LayerNorm."""
    return np.abs(weights).mean() * (-1) ** np.arange(len(weights))[:, None]


def checkered(weights):
    """Matches the signs that `alike_within_rows`, or itself, gives a layer's outputs."""
    return alike_within_rows(weights) * (-1) ** np.arange(weights.shape[1])


MODELS = {
    "random": (("nothing",), None),
    "all alike": (("weight",), all_alike),
    "alike within rows": (("weight",), alike_within_rows),
    "checkered": (("weight",), checkered),
    "positive": (("weight", "bias", "offset"), np.abs),
    "loud modules": (OUTPUTS, lambda weights: 3000 * weights),
    "loud biases": (("bias",), lambda biases: 1000 * biases),
    "checkered, 4 bits": (("weight",), checkered),
    "positive, 4 bits": (("weight", "bias", "offset"), np.abs),
    "sharp attention": (("query.weight", "key.weight"), lambda weights: 100 * weights),
    "faint front end": (("projection.weight", "projection.bias"), lambda values: values / 1e6),
}


def bursts(samples):
    """Full-scale square waves of changing pitch, with silences that let them pass for speech."""
    time = np.arange(samples)
    wave = np.where(time // 2 ** (time // 3200 % 7) % 2, 32767, -32768)
    return (wave * (time % 3200 < 1600)).astype(np.int16)


def one_click(samples):
    """Normalising makes its frames as large as a feature can be."""
    return (32767 * (np.arange(samples) == samples // 2)).astype(np.int16)


@cache
def hostile(name):
    # Calibrating on speech so faint that it hardly varies leaves the scales no headroom.
    clips = [speech() // 2000 if name == "random" else speech()]
    model = changed(random_conformer(**WIDE), *MODELS[name])
    return integer_model_of(model, clips, weight_bits=4 if "4 bits" in name else 8)


@pytest.mark.parametrize("name", MODELS)
def test_no_lane_clamps(name, program):
    image = packed(hostile(name))
    chip, host = SimulatedChip(image, elf=program), Engine(image)
    for clip in (bursts(11000), one_click(8000), speech()[8000:16000]):
        assert host.scores(clip).size
        assert chip.run(clip).transcript == host.transcribe(clip)


@pytest.mark.parametrize("name", MODELS)
def test_no_addition_to_a_row_of_sums_saturates(name, sanitized):
    clips = {"bursts": bursts(6400), "click": one_click(4000)}
    images = {key: packed(hostile(name), clip) for key, clip in clips.items()}
    for key, outcome in sanitized.run(images).items():
        assert outcome == Outcome(lib.OIDO_OK, Engine(images[key]).self_test().digest, 0), key


@pytest.mark.parametrize("sign", [1, -1])
def test_flat_attention_on_full_scale_values_over_the_longest_window(sign, program):
    model = random_conformer(width=16, heads=1, hidden=16, layers=1, mels=4)
    model = changed(model, ("query.weight", "query.bias", "_bias"), np.zeros_like)
    integers = integer_model_of(model, window_seconds=40)
    # No calibration gives this: a value matrix of no weights, and biases at an end of the range.
    tensors = list(integers.tensors)
    contents = next(
        i for i, t in enumerate(tensors) if t.data == np.full(16, 16384, "<i2").tobytes()
    )
    heads = np.repeat([0, 32767 if sign > 0 else -32768], 16).astype("<i2").tobytes()
    value = tensors[contents - 2]
    tensors[contents - 2] = replace(value, data=heads.ljust(len(value.data), b"\0"))
    shape = integers.shape | {"window_frames": lib.OIDO_MAX_FRAMES}
    image = packed(replace(integers, shape=shape, tensors=tuple(tensors)))

    clip = bursts(lib.OIDO_MAX_FRAMES * SAMPLE_RATE // 25)
    assert len(Engine(image).scores(clip)) == lib.OIDO_MAX_FRAMES
    assert SimulatedChip(image, elf=program).run(clip).transcript == Engine(image).transcribe(clip)
