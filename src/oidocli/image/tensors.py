"""Integer tensors, laid out as the engine reads them. image_format.h defines each kind."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oidocli.model.conformer import Features
from oidocli.native.engine import ffi, lib

LANES: int = lib.OIDO_LANES
Integers = NDArray[np.integer[Any]]


def _unpacked_nibbles() -> NDArray[np.int8]:
    packed, weights = np.arange(2 * LANES, dtype=np.uint8), np.empty(4 * LANES, np.int8)
    unpack = lib.oido_portable_kernels.unpack
    unpack(ffi.from_buffer("int8_t[]", weights), ffi.from_buffer("uint8_t[]", packed), len(packed))
    return weights[:LANES]


FOUR_BIT_LEVELS = _unpacked_nibbles()  # rising


@dataclass(frozen=True)
class Tensor:
    kind: int
    rows: int
    columns: int
    data: bytes
    scale: float = 1.0
    detail: int = 0


@dataclass(frozen=True)
class IntegerModel:
    shape: dict[str, int]  # the fields of oido_shape
    tensors: tuple[Tensor, ...]  # in the directory's order, up to the pieces

    def save(self, path: Path) -> None:
        """A line of JSON, then the tensors' bytes."""
        entries = [vars(tensor) | {"data": len(tensor.data)} for tensor in self.tensors]
        index = json.dumps({"shape": self.shape, "tensors": entries}).encode()
        path.write_bytes(b"".join([index, b"\n", *(tensor.data for tensor in self.tensors)]))

    @classmethod
    def load(cls, path: Path) -> Self:
        with path.open("rb") as file:
            index = json.loads(file.readline())
            tensors = [Tensor(**e | {"data": file.read(e["data"])}) for e in index["tensors"]]
        return cls(index["shape"], tuple(tensors))


def padded_length(length: int) -> int:
    return length + -length % LANES


def pad(values: ArrayLike, fill: int = 0) -> NDArray[Any]:
    """Fills the last axis up to whole vectors."""
    array = np.asarray(values)
    widths = [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % LANES)]
    return np.pad(array, widths, constant_values=fill)


def int16(values: ArrayLike) -> NDArray[np.int16]:
    return np.clip(np.rint(values), -32767, 32767).astype("<i2")


def matrix(
    weights: Integers, gains: Integers, biases: Integers, scale: float, bits: int = 8
) -> Tensor:
    """From (rows, columns) weights, both padded, and a gain and a bias for each row."""
    rows, columns = weights.shape
    groups = rows // LANES
    lanes = weights.astype(np.int8).reshape(groups, LANES, columns).transpose(0, 2, 1)
    if bits == 4:
        nibbles = np.searchsorted(FOUR_BIT_LEVELS, lanes).astype(np.uint8)
        lanes = (nibbles[:, ::2] | nibbles[:, 1::2] << 4).view(np.int8)
    heads = np.hstack([gains.reshape(groups, LANES), biases.reshape(groups, LANES)]).astype("<i2")
    data = np.hstack([heads.view(np.int8), lanes.reshape(groups, -1)]).tobytes()
    longest = (np.linalg.norm(weights, axis=1) * gains / 32768).max()
    kind = lib.OIDO_PACKED_MATRIX if bits == 4 else lib.OIDO_MATRIX
    return Tensor(kind, rows, columns, data, scale, int(np.ceil(longest)))


def vector(values: ArrayLike, scale: float = 1.0, detail: int = 0) -> Tensor:
    rows = pad(np.atleast_2d(int16(values)))
    return Tensor(lib.OIDO_VECTOR, len(rows), rows.shape[1], rows.tobytes(), scale, detail)


def table(values: Integers) -> Tensor:
    rows = pad(values).astype(np.int8)
    return Tensor(lib.OIDO_TABLE, len(rows), rows.shape[1], rows.tobytes())


def _in_eights(kind: int, values: ArrayLike, scale: float, detail: int = 0) -> Tensor:
    """Stores (rows, columns) as (columns / 8, rows, 8): all that 8 lanes need, in turn."""
    rows = pad(int16(values))
    data = rows.reshape(len(rows), -1, 8).transpose(1, 0, 2).tobytes()
    return Tensor(kind, len(rows), rows.shape[1], data, scale, detail)


def norm(gains: ArrayLike, offsets: ArrayLike, epsilon_sum: float, exponent: int) -> Tensor:
    return _in_eights(lib.OIDO_NORM, np.array([gains, offsets]), epsilon_sum, exponent)


def depthwise(taps: ArrayLike, shift: int) -> Tensor:
    """From (taps and the bias, channels)."""
    return _in_eights(lib.OIDO_DEPTHWISE, taps, 2.0**-shift)


def spectrum(features: Features) -> Tensor:
    # Samples count to 32768, and separating the real transform doubles it.
    window = features.window / np.float32(2 * 32768)
    turns = np.exp(-2j * np.pi * np.arange(lib.OIDO_TWIDDLES) / lib.OIDO_FFT_POINTS)
    twiddles = turns.round(12).astype("<c8")  # exact zeros, whatever the platform's sine
    spans = []
    weights: list[float] = []
    for pairs in np.pad(features.filters, [(0, 0), (0, 1)]).reshape(-1, lib.OIDO_BIN_PAIRS, 2):
        used = np.flatnonzero(pairs.any(1))
        first, end = (used[0], used[-1] + 1) if len(used) else (0, 0)
        spans.append((first, end - first))
        weights.extend(pairs[first:end].ravel())
    parts = [
        window.astype("<f4"),
        twiddles,
        np.array([features.log_guard, features.preemphasis], "<f4"),
        np.array(spans, "<u2"),
        np.array(weights, "<f4"),
    ]
    data = b"".join(part.tobytes() for part in parts)
    return Tensor(lib.OIDO_SPECTRUM, len(spans), len(weights), data)


def statistics(features: Features) -> Tensor:
    if features.fixed_mean is None or features.fixed_deviation is None:
        return vector(np.zeros((2, len(features.filters))))
    unit = 2**lib.OIDO_LOG_BITS / np.log(2)
    return vector(
        np.array([features.fixed_mean * unit, np.maximum(features.fixed_deviation * unit, 1)])
    )


def pieces(texts: Sequence[str]) -> Tensor:
    encoded = [piece.encode() for piece in texts]
    ends = np.cumsum([len(piece) for piece in encoded]).astype("<u4")
    return Tensor(lib.OIDO_PIECES, len(encoded), int(ends[-1]), ends.tobytes() + b"".join(encoded))


def samples(clip: NDArray[np.int16]) -> Tensor:
    return Tensor(lib.OIDO_SAMPLES, 1, len(clip), clip.astype("<i2").tobytes())


def text(content: str) -> Tensor:
    data = content.encode()
    return Tensor(lib.OIDO_TEXT, 1, len(data), data)
