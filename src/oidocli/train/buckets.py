"""Which clips form each batch. They are all stretched to one length, so none is padded."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from oidocli.audio import SAMPLE_RATE
from oidocli.train.features import FRAME_SAMPLES

# Few lengths, because PyTorch compiles kernels for each shape. Each is this much above the last.
_LENGTH_RATIO = 1.08
_PACE = 0.1  # clips change places with those up to this much longer or shorter


class Buckets:
    """Batch n is a function of n alone, so a resumed run goes on with the same clips."""

    def __init__(self, samples: Sequence[int], batch_seconds: float, *, short_first: bool) -> None:
        self._frames = np.array(samples) / FRAME_SAMPLES
        self._short_first = short_first
        rungs = np.rint(np.log(np.sort(self._frames)) / math.log(_LENGTH_RATIO))
        self._slots: list[tuple[NDArray[np.intp], int]] = []  # ranks by length, and frames
        for rung in np.unique(rungs):
            ranks, frames = np.flatnonzero(rungs == rung), math.ceil(_LENGTH_RATIO**rung)
            batches = math.ceil(len(ranks) * frames * FRAME_SAMPLES / SAMPLE_RATE / batch_seconds)
            self._slots += [
                (part, frames) for part in np.array_split(ranks, min(batches, len(ranks)))
            ]
        self.per_pass = len(self._slots)
        self._draw = lru_cache(1)(self._draw_pass)

    def __getitem__(self, index: int) -> tuple[list[int], int]:
        """The batch's clips, and how many frames each must fill."""
        number, index = divmod(index, self.per_pass)
        by_length, order = self._draw(number)
        ranks, frames = self._slots[order[index]]
        return by_length[ranks].tolist(), frames

    def _draw_pass(self, number: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        random = np.random.default_rng(number)
        paces = np.exp(random.uniform(-_PACE, _PACE, len(self._frames)))
        # A new model finds the alignment sooner in short clips.
        in_order = self._short_first and number == 0
        order = np.arange(self.per_pass) if in_order else random.permutation(self.per_pass)
        return np.argsort(self._frames * paces), order
