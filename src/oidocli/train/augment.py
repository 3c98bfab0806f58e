"""Rooms, noise and masks. `strength` scales how often or how widely each is applied."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor

from oidocli.corpus import noise
from oidocli.corpus.noise import Signal, Sound
from oidocli.train.clips import Clip

_IN_A_ROOM, _IN_NOISE, _IN_BABBLE = 0.12, 0.2, 0.04  # shares of the clips
_SPEECHLESS = 0.05
_NOISE_DB, _BABBLE_DB = (5, 30), (12, 25)  # under the speech
# SpecAugment (Park et al., 2019)
_BAND_MASKS, _WIDEST_SHARE_OF_BANDS = 2, 0.2
_HOPS_A_TIME_MASK, _LONGEST_HOPS = 100, 20


class Augmenter:
    """`noises` add to a few made-up ones, and `rooms` replace them. Babble is of the clips."""

    def __init__(self, clips: Sequence[Clip], noises: Path | None, rooms: Path | None) -> None:
        random = np.random.default_rng(0)
        self._talkers = [clip.integers for clip in clips]
        self._noises: list[Sound] = [noise.coloured_noise(random, 1 << 16) for _ in range(16)]
        self._noises += noise.load_sounds(noises) if noises else []
        self._rooms: Sequence[Sound] = (
            noise.load_sounds(rooms)
            if rooms
            else [noise.synthetic_room(random) for _ in range(200)]
        )

    @property
    def key(self) -> object:
        """Changes with the sounds."""
        return [noise.checksums(self._noises), noise.checksums(self._rooms)]

    def or_speechless(self, clip: Clip, strength: float, random: Generator) -> Clip:
        """Now and then noise alone: a model that has only heard speech finds words in anything."""
        if random.random() >= _SPEECHLESS * strength:
            return clip
        sound = self._noises[random.integers(len(self._noises))]
        alone = noise.unit(noise.excerpt(random, sound, len(clip.integers)))
        return Clip("", [], noise.to_samples(alone * noise.level(clip.integers)))

    def __call__(self, samples: Signal, strength: float, random: Generator) -> Signal:
        if random.random() < _IN_A_ROOM * strength:
            room = self._rooms[int(random.integers(len(self._rooms)))]
            samples = noise.reverberate(samples, room)
        if random.random() < _IN_NOISE * strength:
            sound = self._noises[random.integers(len(self._noises))]
            samples = noise.mix(random, samples, sound, random.uniform(*_NOISE_DB))
        if random.random() < _IN_BABBLE * strength:
            sound = noise.babble(random, self._talkers, len(samples))
            samples = noise.mix(random, samples, sound, random.uniform(*_BABBLE_DB))
        return samples


def mask_spans(features: Tensor, strength: float, random: Generator) -> Tensor:
    """Sets random bands and moments of (hops, mels) to their mean, in place."""
    hops, mels = features.shape
    for view, count, widest in (
        (features.T, _BAND_MASKS, mels * _WIDEST_SHARE_OF_BANDS),
        (features, random.poisson(hops / _HOPS_A_TIME_MASK), _LONGEST_HOPS),
    ):
        for _ in range(count):
            length = min(round(random.uniform(0, widest * strength)), len(view) // 4)
            start = random.integers(len(view) - length + 1)
            view[start : start + length] = 0
    return features
