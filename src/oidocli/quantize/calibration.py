"""What the float model's activations look like on speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from oidocli.engine import SAMPLE_RATE, Samples
from oidocli.model.conformer import Conformer, Floats
from oidocli.model.reference import Reference

Reals = NDArray[np.floating[Any]]

_PLENTY_OF_SAMPLES = 6 * 60 * SAMPLE_RATE
# Activations that a matrix multiplies, whose covariance guides its rounding.
_MATRIX_INPUTS = (".normed", ".hidden", ".context", ".output", ".patches", ".second", ".rows")


@dataclass(frozen=True)
class Statistics:
    """Of each channel of one activation."""

    mean: Reals
    deviation: Reals
    low: Reals
    high: Reals
    covariance: Reals  # empty, unless a matrix multiplies this activation

    @classmethod
    def of(cls, rows: Reals) -> "Statistics":
        covariance = np.atleast_2d(np.cov(rows, rowvar=False))
        return cls(rows.mean(0), rows.std(0), rows.min(0), rows.max(0), covariance)

    def peak(self, centre: Reals | float = 0.0) -> Reals:
        peak: Reals = np.maximum(self.high - centre, centre - self.low)
        return peak

    def rms(self, centre: Reals | float = 0.0) -> Reals:
        rms: Reals = np.hypot(self.deviation, self.mean - centre)
        return rms

    def through(self, matrix: Reals) -> "Statistics":
        """Of `matrix @ activation`. The range is an estimate, for tails as heavy as a ReLU's."""
        mean, covariance = matrix @ self.mean, matrix @ self.covariance @ matrix.T
        deviation = np.sqrt(np.maximum(covariance.diagonal(), 0))
        return Statistics(mean, deviation, mean - 12 * deviation, mean + 12 * deviation, covariance)


class _Totals:
    """Sums about the first clip's mean, so that a large mean costs float32 no precision."""

    def __init__(self, first: Floats, with_covariance: bool) -> None:
        size = first.shape[1]
        self.origin = first.mean(0)
        self.count = 0
        self.sums, self.squares = np.zeros(size), np.zeros(size)
        self.low, self.high = np.full(size, np.inf), np.full(size, -np.inf)
        self.products = np.zeros((size, size) if with_covariance else (0, 0), np.float32)

    def add(self, rows: Floats) -> None:
        centred = rows - self.origin
        self.count += len(rows)
        self.sums += centred.sum(0)
        self.squares += np.square(centred).sum(0)
        self.low, self.high = np.minimum(self.low, rows.min(0)), np.maximum(self.high, rows.max(0))
        if self.products.size:
            self.products += centred.T @ centred

    def statistics(self) -> Statistics:
        offset = self.sums / self.count
        deviation = np.sqrt(np.maximum(self.squares / self.count - offset**2, 0))
        covariance = self.products.astype(np.float64) / self.count
        if covariance.size:
            covariance -= np.outer(offset, offset)
        return Statistics(self.origin + offset, deviation, self.low, self.high, covariance)


def in_more_voices(clips: Sequence[Samples]) -> list[Samples]:
    """Adds slower, deeper and faster, higher copies of a small set of clips."""
    if sum(map(len, clips)) > _PLENTY_OF_SAMPLES:
        return list(clips)
    copies = [
        np.interp(np.arange(0, len(clip) - 1, speed), np.arange(len(clip)), clip)
        for speed in (0.85, 1.17)
        for clip in clips
    ]
    return [*clips, *(copy.astype(np.int16) for copy in copies)]


def calibrate(model: Conformer, clips: Sequence[Samples]) -> dict[str, Statistics]:
    """Keyed by the reference's names for activations, and `subsampling.patches`."""
    reference = Reference(model, taps=True, threads=1)
    totals: dict[str, _Totals] = {}
    for clip in clips:
        for name, rows in _as_rows(reference.activations(clip)):
            if name not in totals:
                totals[name] = _Totals(rows, name.endswith(_MATRIX_INPUTS))
            totals[name].add(rows)
    return {name: total.statistics() for name, total in totals.items()}


def under(seen: dict[str, Statistics], prefix: str) -> dict[str, Statistics]:
    """One module's activations, by their names within it."""
    return {name.removeprefix(prefix): seen[name] for name in seen if name.startswith(prefix)}


def _as_rows(activations: dict[str, Floats]) -> Iterator[tuple[str, Floats]]:
    first = activations.pop("subsampling.first")  # (time, frequency, channel)
    yield "subsampling.first", first.reshape(-1, first.shape[-1])
    # The second convolution's inputs, ordered as its columns are. Every other frame is plenty.
    padded = np.pad(first, [(1, 1), (1, 1), (0, 0)])
    patches = sliding_window_view(padded, (3, 3), axis=(0, 1))[::4, ::2].transpose(0, 1, 3, 4, 2)
    yield "subsampling.patches", patches.reshape(-1, 9 * first.shape[-1])
    for name, values in activations.items():
        if not name.endswith(".residual"):
            yield name, values.reshape(len(values), -1)
