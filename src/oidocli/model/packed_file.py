"""The building blocks of `.tnm` and `.tlm`, the formats of the Oído paper's released models.

Nothing in these files names or sizes a tensor, so a header that disagrees with the contents shows
only at the end: `finish` must be called.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oidocli.model.conformer import Floats, Linear
from oidocli.model.refusal import Refusal, damaged, explain_other_format

MAX_BYTES = 64 << 20  # four times a board's flash

_ALIGNMENT = 16
_LANES = 16


class PackedFile:
    """Reads a file from front to back. All is little-endian."""

    def __init__(self, path: Path, magic: bytes) -> None:
        with path.open("rb") as file:
            self._data = file.read(MAX_BYTES + 1)
        self._position = len(magic)
        kind = f".{magic[:3].decode().lower()}"
        if not self._data.startswith(magic):
            other = Refusal(
                f"is not a {kind} file: it does not start with {magic.decode()}",
                f"Give a {kind} file as its authors published it.",
            )
            raise explain_other_format(self._data) or other
        if len(self._data) > MAX_BYTES:
            raise Refusal(f"holds more than {MAX_BYTES >> 20} MiB", "Use a smaller model.")

    def take(self, count: int, what: str) -> bytes:
        start, self._position = self._position, self._position + count
        if self._position > len(self._data):
            raise damaged(f"it ends at byte {len(self._data):,}, before the end of {what}")
        return self._data[start : self._position]

    def align(self) -> None:
        self._position += -self._position % _ALIGNMENT

    def header(self, count: int) -> list[int]:
        return [int(word) for word in np.frombuffer(self.take(4 * count, "its header"), "<u4")]

    def floats(self, count: int, what: str) -> Floats:
        self.align()
        return _finite(np.frombuffer(self.take(4 * count, what), "<f4").astype(np.float32), what)

    def matrix(self, rows: int, columns: int, what: str, bits: int = 8) -> Linear:
        """Integers, then a scale and a bias for each row."""
        self.align()
        padded = columns + -columns % _LANES
        data = self.take(rows * padded * bits // 8, what)
        integers = np.frombuffer(data, np.int8) if bits == 8 else _nibbles(data, rows, what)
        scales = self.floats(rows, what)
        with np.errstate(over="ignore"):
            weight = integers.reshape(rows, padded)[:, :columns] * scales[:, None]
        return Linear(_finite(weight, what), self.floats(rows, what))

    def finish(self) -> None:
        if spare := len(self._data) - self._position:
            raise Refusal(
                f"has {spare:,} bytes more than its header accounts for, so it is damaged "
                "or of another layout than oido knows",
                "Download it again.",
            )


def _nibbles(data: bytes, rows: int, what: str) -> NDArray[np.int8]:
    """From bytes of (rows / 16, columns / 2, 16): a weight plus 8 in each half, low half first."""
    if rows % _LANES:
        raise damaged(f"{what} has {rows} rows of 4 bits, which is not a multiple of {_LANES}")
    pairs = np.frombuffer(data, np.uint8).reshape(rows // _LANES, -1, _LANES).swapaxes(1, 2)
    return np.stack([pairs & 15, pairs >> 4], axis=-1).astype(np.int8) - np.int8(8)


def _finite(values: Floats, what: str) -> Floats:
    if not np.isfinite(values).all():
        raise damaged(f"there is infinity or NaN in {what}")
    return values
