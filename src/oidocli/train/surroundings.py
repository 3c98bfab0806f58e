"""Made-up rooms and noises for the enhancer: more kinds, and harsher, than acoustic training's."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from oidocli.audio import SAMPLE_RATE
from oidocli.corpus import noise
from oidocli.corpus.noise import Signal, Sound

_KINDS = 1500  # of each, made once
_ROOM_SAMPLES, _NOISE_SAMPLES, _CLINK_SAMPLES = 24_000, 1 << 16, 4000
_RINGING_SECONDS = 0.2, 2.0  # until an echo has fallen by 60 dB
_ECHO_DB = -9, 12  # against the direct sound
_BAND_EDGES = 0, 500, 1500, 4000, 8001  # each band rings for its own time
_OWN_SHARE, _BABBLE_SHARE, _CLATTER_SHARE = 0.3, 0.1, 0.3


class Surroundings:
    """The user's `noises` and `rooms`, where there are any, are drawn beside the made-up ones."""

    def __init__(
        self, talkers: Sequence[Sound], noises: Sequence[Sound], rooms: Sequence[Sound], count: int
    ) -> None:
        random, count = np.random.default_rng(0), min(count, _KINDS)
        self._own_noises, self._own_rooms = noises, rooms
        self._rooms = [_room(random) for _ in range(count)]
        self._noises = [_noise(random, talkers) for _ in range(count)]

    def room(self, random: Generator) -> Sound:
        return _draw(random, self._own_rooms, self._rooms)

    def noise(self, random: Generator, length: int) -> Signal:
        """At unit level."""
        sound = _draw(random, self._own_noises, self._noises)
        return noise.unit(noise.excerpt(random, sound, length))


def _draw(random: Generator, own: Sequence[Sound], made_up: Sequence[Sound]) -> Sound:
    sounds = own if own and random.random() < _OWN_SHARE else made_up
    return sounds[int(random.integers(len(sounds)))]


def _coloured(random: Generator, x: Signal, deviation_db: float, knots: int = 10) -> Signal:
    """Through a filter with a random gain at so many frequencies, evenly spaced in octaves."""
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(x), 1 / SAMPLE_RATE), 60))
    spaced = np.linspace(octaves[0], octaves[-1], knots)
    decibels = np.interp(octaves, spaced, random.normal(0, deviation_db, knots))
    return noise.unit(np.fft.irfft(np.fft.rfft(x) * 10 ** (decibels / 20), len(x)))


def _room(random: Generator) -> Signal:
    """The direct sound, a few early reflections, and a tail that dies soonest at the top."""
    time = np.arange(_ROOM_SAMPLES) / SAMPLE_RATE
    frequencies = np.fft.rfftfreq(_ROOM_SAMPLES, 1 / SAMPLE_RATE)
    ringing, slope = np.exp(random.uniform(*np.log(_RINGING_SECONDS))), random.uniform(-0.3, 0)
    spectrum, tail = np.fft.rfft(random.normal(size=_ROOM_SAMPLES)), np.zeros(_ROOM_SAMPLES)
    for low, high in pairwise(_BAND_EDGES):
        band = np.fft.irfft(spectrum * (frequencies >= low) * (frequencies < high))
        tail += band * 1000 ** (-time / (ringing * ((low + high) / 2000) ** slope))
    response = _coloured(random, noise.tilt(tail, random.uniform(-2.5, 0)), 2)
    response[: random.integers(20, 250)] = 0
    response /= np.linalg.norm(response)
    reflections = random.integers(10, 700, random.integers(14))
    response[reflections] += random.normal(0, random.uniform(0, 0.3), len(reflections))
    response *= noise.gain(random.uniform(*_ECHO_DB)) / np.linalg.norm(response)
    # noise.reverberate takes the peak for the direct sound.
    response = np.clip(response, -0.9, 0.9)
    response[0] = 1
    return response


def _noise(random: Generator, talkers: Sequence[Sound]) -> Signal:
    """Babble, or a hiss or rumble that swells and fades; some with clatter on top."""
    if random.random() < _BABBLE_SHARE:
        x = noise.babble(random, talkers, _NOISE_SAMPLES)
    else:
        x = noise.tilt(random.normal(size=_NOISE_SAMPLES), random.uniform(-6, 1))
        x = _coloured(random, x, random.uniform(0, 5), int(random.integers(8, 40)))
        swells = random.normal(0, random.uniform(0, 0.5), random.integers(3, 60))
        x *= np.exp(np.interp(np.linspace(0, len(swells), len(x)), range(len(swells)), swells))
    if random.random() < _CLATTER_SHARE:
        x *= random.uniform(0.1, 1)
        for start in random.integers(len(x) - _CLINK_SAMPLES, size=random.integers(1, 14)):
            x[start : start + _CLINK_SAMPLES] += _clink(random) * random.lognormal(0.5, 0.8)
    return x


def _clink(random: Generator) -> Signal:
    """A knock, and five tones that ring on."""
    time = np.arange(_CLINK_SAMPLES) / SAMPLE_RATE
    pitches, lives, sizes = random.uniform((300, 0.005, 0), (7800, 0.08, 1), (5, 3)).T[..., None]
    tones = sizes * np.sin(2 * np.pi * pitches * time) * np.exp(-time / lives)
    knock = random.normal(size=len(time)) * np.exp(-time / random.uniform(0.002, 0.03))
    return np.asarray(knock + tones.sum(0), np.float32)
