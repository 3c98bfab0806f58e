"""Clips from the sample of LibriSpeech's dev sets."""

from functools import cache
from typing import NamedTuple

import numpy as np

from oidocli.audio import read_audio
from oidocli.bench.librispeech import load_split


class Clip(NamedTuple):
    name: str
    samples: np.ndarray
    text: str


@cache
def dev_clips(librispeech, split):
    """The shortest first."""
    clips = (
        Clip(one.audio.stem, read_audio(one.audio), one.text.lower())
        for one in load_split(split, librispeech)
    )
    return sorted(clips, key=lambda clip: len(clip.samples))


def as_samples(values):
    return np.clip(np.rint(values), -32768, 32767).astype(np.int16)
