"""A recording, or a stretch of one, and what is said in it."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from oidocli.audio import SAMPLE_RATE, Samples, read_audio
from oidocli.errors import OidoError

_ROUNDING = SAMPLE_RATE  # manifests round their durations, some to whole seconds
_decoding = threading.Lock()


@dataclass(frozen=True)
class Utterance:
    audio: Path
    text: str  # as written
    place: str = ""  # such as "train.csv, line 12"
    offset: float | None = None  # seconds
    duration: float | None = None

    @property
    def name(self) -> str:
        return f"{self.audio.name} at {self.offset:g} s" if self.offset else self.audio.name

    def samples(self) -> Samples:
        """16 kHz mono. Stretches of one recording are quickest when they are read together."""
        try:
            return self._start() if self.offset is None else self._stretch(self.offset)
        except OidoError as error:
            where = f"{self.place}: " if self.place else ""
            raise OidoError(where + error.problem, error.next_step) from error

    def _start(self) -> Samples:
        whole = read_audio(self.audio)
        length = round(self.duration * SAMPLE_RATE) if self.duration else len(whole)
        return whole if len(whole) - length < _ROUNDING else whole[:length]

    def _stretch(self, offset: float) -> Samples:
        with _decoding:
            whole = _recording(self.audio, self.audio.stat().st_mtime_ns)
        start = round(offset * SAMPLE_RATE)
        end = start + round(self.duration * SAMPLE_RATE) if self.duration else len(whole)
        if start >= max(len(whole), 1) or end > len(whole) + _ROUNDING:
            raise OidoError(
                f"{self.audio.name} ends at {len(whole) / SAMPLE_RATE:.1f} s, before this stretch.",
                "Give offsets and durations in seconds.",
            )
        return whole[start:end].copy()


@lru_cache(maxsize=2)
def _recording(path: Path, _modified: int) -> Samples:
    return read_audio(path)
