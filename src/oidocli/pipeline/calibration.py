"""Calibration clips from a folder of the user's own speech."""

import random
from pathlib import Path

import numpy as np

from oidocli.audio import SAMPLE_RATE, Samples, stream_audio
from oidocli.audio.folders import audio_files
from oidocli.errors import OidoError

LEAST_SECONDS = 30
MOST_SECONDS = 12 * 60
CLIP_SECONDS = 15


def read_clips(folder: Path) -> list[Samples]:
    """Up to MOST_SECONDS, from files all over the folder and the same ones every time."""
    files = audio_files(folder)
    random.Random(0).shuffle(files)
    file_share = max(2 * CLIP_SECONDS, MOST_SECONDS // len(files)) * SAMPLE_RATE
    clips: list[Samples] = []
    remaining = MOST_SECONDS * SAMPLE_RATE
    for path in files:
        if remaining < SAMPLE_RATE:
            break
        samples = _beginning(path, min(file_share, remaining))
        if len(samples) >= SAMPLE_RATE // 2 and samples.any():
            clips += np.array_split(samples, -(-len(samples) // (CLIP_SECONDS * SAMPLE_RATE)))
            remaining -= len(samples)

    seconds = sum(map(len, clips)) // SAMPLE_RATE
    if seconds < LEAST_SECONDS:
        raise OidoError(
            f"{folder} holds {seconds} s of sound, and calibration needs {LEAST_SECONDS} s.",
            "Add more speech, or leave --calibrate out to use the bundled clips.",
        )
    return clips


def _beginning(path: Path, count: int) -> Samples:
    blocks = [np.empty(0, np.int16)]
    for block in stream_audio(path):
        blocks.append(block[:count])
        count -= len(block)
        if count <= 0:
            break
    return np.concatenate(blocks)
