"""Noise, other talkers and rooms. Signals are float32 at 16 kHz, on any scale."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from oidocli.audio import SAMPLE_RATE, Samples, read_audio
from oidocli.audio.folders import audio_files
from oidocli.errors import OidoError

Signal = NDArray[np.float32]
Sound = Signal | Samples

TALKERS = 6


def load_sounds(path: Path) -> list[Samples]:
    """Noises or room responses: one file, or every recording under a folder."""
    files = audio_files(path) if path.is_dir() else [path]
    sounds = [read_audio(file) for file in files]
    for file, sound in zip(files, sounds, strict=True):
        if not sound.any():
            raise OidoError(f"{file} is silent.", "Remove it, or record it again.")
    return sounds


def checksums(sounds: Sequence[Sound]) -> list[int]:
    """For the key of a run that must not resume with other sounds."""
    return [zlib.crc32(sound.tobytes()) for sound in sounds]


def mix(rng: Generator, speech: Sound, noise: Sound, snr_db: float) -> Signal:
    """Adds a random stretch of the noise. The ratio is of the powers over the whole clip."""
    added = unit(excerpt(rng, noise, len(speech))) * (level(speech) * gain(-snr_db))
    return np.asarray(speech + added, np.float32)


def babble(rng: Generator, talkers: Sequence[Sound], length: int) -> Signal:
    """Six of these recordings at once, equally loud; some twice, if there are fewer."""
    chosen = rng.choice(len(talkers), TALKERS, replace=len(talkers) < TALKERS)
    return unit(np.sum([excerpt(rng, unit(talkers[index]), length) for index in chosen], axis=0))


def reverberate(speech: Sound, response: Sound) -> Signal:
    """Of the same length and level, and with the direct sound where the speech was."""
    size = 1 << (len(speech) + len(response)).bit_length()
    room = unit(response)
    direct = int(np.abs(room).argmax())
    heard = np.fft.irfft(np.fft.rfft(unit(speech), size) * np.fft.rfft(room, size), size)
    return unit(heard[direct : direct + len(speech)]) * level(speech)


def synthetic_room(rng: Generator) -> Signal:
    """The direct sound, then a tail of noise that falls by 60 dB in 0.2 to 0.8 s."""
    length = int(rng.uniform(0.2, 0.8) * SAMPLE_RATE)
    tail = tilt(rng.normal(size=length), -1.5) * np.geomspace(1, gain(-60), length)
    tail[: rng.integers(40, 200)] = 0
    response = tail / np.linalg.norm(tail) * gain(rng.uniform(-8, 2))
    response[0] = 1
    return np.asarray(response, np.float32)


def coloured_noise(rng: Generator, length: int) -> Signal:
    """Between white and brown."""
    return tilt(rng.normal(size=length), rng.uniform(-6, 0))


def tilt(x: NDArray[np.number], decibels_per_octave: float) -> Signal:
    """At unit level."""
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(x), 1 / SAMPLE_RATE), 100) / 1000)
    return unit(np.fft.irfft(np.fft.rfft(x) * 10 ** (decibels_per_octave * octaves / 20), len(x)))


def excerpt(rng: Generator, sound: Sound, length: int) -> Signal:
    """From a random start, going round at the end. It is silent only if the whole sound is."""
    if not len(sound):
        return np.zeros(length, np.float32)
    part = sound[(np.arange(length) - rng.integers(len(sound))) % len(sound)]
    if not part.any() and sound.any():  # some collections pad short sounds with zeros
        part = sound[(np.arange(length) + rng.choice(np.flatnonzero(sound))) % len(sound)]
    return part.astype(np.float32)


def level(x: NDArray[np.number]) -> float:
    """The root mean square."""
    return float(np.sqrt(np.square(x, dtype=np.float64).sum() / max(len(x), 1)))


def unit(x: NDArray[np.number]) -> Signal:
    return np.asarray(x, np.float32) / np.float32(level(x) or 1)


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def to_samples(x: Sound) -> Samples:
    """From the scale of int16, turned down rather than clipped where it is too loud."""
    excess = max(float(x.max(initial=0)) / 32767, float(x.min(initial=0)) / -32768, 1)
    return np.rint(x / excess).astype(np.int16)
