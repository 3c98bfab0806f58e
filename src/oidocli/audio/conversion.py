"""Decoded frames of any rate and number of channels, as the samples that the engine takes."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
import numpy as np
from numpy.typing import NDArray

from oidocli.errors import OidoError

Samples = NDArray[np.int16]

SAMPLE_RATE = 16_000

_BLOCK_SAMPLES = SAMPLE_RATE // 10
_PHASE_MEMORY = 0.9  # of a block's evidence, a block later
_MAX_PEAK = 64.0  # float files pass full scale a little; far above it they hold unscaled integers


def convert(frames: Iterator[av.AudioFrame], name: str) -> Iterator[Samples]:
    return _to_mono(_resample(frames), name)


def _resample(frames: Iterator[av.AudioFrame]) -> Iterator[NDArray[np.float32]]:
    """Blocks of (samples, channels) at 16 kHz. Joined recordings may change format on the way."""
    for _, run in groupby(frames, lambda f: (f.sample_rate, f.format.name, f.layout.name)):
        resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=_BLOCK_SAMPLES)
        for frame in chain(run, [None]):
            for block in resampler.resample(frame):
                yield block.to_ndarray().astype(np.float32, copy=False).reshape(block.samples, -1)


def _to_mono(blocks: Iterable[NDArray[np.float32]], name: str) -> Iterator[Samples]:
    opposition = np.zeros(0)  # by channel, over about the last second
    for channels in blocks:
        if not np.abs(channels).max() <= _MAX_PEAK:
            raise OidoError(
                f"{name} holds float samples that are NaN or far outside -1 to 1.",
                "Scale them to that range, or save them as 16-bit integers.",
            )
        mono = first = channels[:, :1]
        if channels.shape[1] > 1:
            # A channel wired in opposite phase would cancel the first in a plain mean.
            now = np.square(channels - first).sum(0) / 4 - np.square(channels + first).sum(0)
            opposition = now + _PHASE_MEMORY * opposition if len(now) == len(opposition) else now
            mono = np.where(opposition > 0, -channels, channels).mean(axis=1)
        yield np.rint(mono.ravel() * 32768).clip(-32768, 32767).astype(np.int16)
