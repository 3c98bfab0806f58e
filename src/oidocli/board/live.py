"""Looks on while a board listens to its microphone."""

import math
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from oidocli.board.link import Link, unpack
from oidocli.board.records import read_result, whole_records
from oidocli.engine import SAMPLE_RATE
from oidocli.errors import OidoError
from oidocli.native.application import ffi, lib
from oidocli.transcript import Transcript

FULL_SCALE = 32768
OVERLOADED_DBFS = -10.0
WRAP = 1 << 32  # of the board's counters


class NoMicrophoneError(OidoError):
    def __init__(self, port: str) -> None:
        super().__init__(
            f"The board on {port} was built with no microphone.",
            f"Run `oido build` with --target or --pins, then `oido flash {port}`.",
        )


@dataclass(frozen=True)
class Level:
    """After the gain. Pure zeros are at minus infinity."""

    dbfs: float  # RMS
    peak_dbfs: float
    slot: str  # "left" or "right"

    @classmethod
    def from_c(cls, live: Any) -> Self:
        rms, peak = (
            20 * math.log10(size / FULL_SCALE) if size else -math.inf
            for size in (math.sqrt(live.power), live.peak)
        )
        return cls(rms, peak, "right" if live.slot else "left")

    def fault(self) -> OidoError | None:
        if self.peak_dbfs == -math.inf:
            return OidoError(
                "The microphone gives no signal.",
                "Check its power and each wire against the build's --target and --pins.",
            )
        if self.dbfs > OVERLOADED_DBFS:
            return OidoError(
                "The microphone's signal is overloaded.",
                "In a quiet room, look for a loose wire. Else lower the profile's `gain_db`.",
            )
        return None


@dataclass(frozen=True)
class Heard:
    """A stretch of an utterance. All times are seconds since the session began."""

    transcript: Transcript
    start: float
    end: float
    last: bool


class Session:
    """Counts samples from its own beginning, and never wraps."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._id = 1 + secrets.randbelow(WRAP - 1)
        self._output = bytearray()
        self._output_taken = 0
        live, _ = self._ask(attaches=True)
        if live.microphone == lib.MICROPHONE_NONE:
            raise NoMicrophoneError(link.name)
        if live.microphone != lib.MICROPHONE_ON:
            failed = live.microphone == lib.MICROPHONE_FAILED
            fault = "cannot start its microphone" if failed else "has no settings that it can read"
            raise OidoError(
                f"The board on {link.name} {fault}.",
                f"Run `oido build`, then `oido flash {link.name}`.",
            )
        self._output_taken = live.output_offset
        self._origin: int = live.samples_taken
        self._lost_before: int = live.samples_lost
        self._recalled = 0
        self.level = Level.from_c(live)
        self.taken = 0
        self.done = 0  # `poll` has given every utterance before here
        self.lost = 0  # samples that the board dropped
        self.missed = False  # the board has forgotten text or audio that this host had not read

    def poll(self) -> list[Heard]:
        live, output = self._ask(attaches=False)
        if live.session != self._id:
            raise OidoError(
                f"The board on {self._link.name} has restarted.",
                "Run the command again. If it recurs, try a USB socket that gives more power.",
            )
        if live.output_offset != self._output_taken:
            self._output.clear()
            self.missed = True
        self._output += output
        self._output_taken = (live.output_offset + len(output)) % WRAP
        self.level = Level.from_c(live)
        self.taken = self._position(live.samples_taken)
        self.lost = (live.samples_lost - self._lost_before) % WRAP
        if len(output) < lib.PROTOCOL_DATA_BYTES:
            self.done = self._position(live.samples_done)
        records = whole_records(self._output)
        return [self._read(record) for kind, record in records if kind == lib.RECORD_HEARD]

    def new_audio(self) -> Iterator[bytes]:
        """16-bit samples up to the last poll. Zeros stand for any that the board has forgotten."""
        while self._recalled < self.taken:
            first = (self._origin + self._recalled) % WRAP
            reply = self._link.ask(lib.MESSAGE_RECALL, ffi.new("message_recall *", ((), first)))
            audio = reply.data[ffi.sizeof("message_recall") :]
            if not audio:
                self.missed = True
                audio = bytes(2 * min(self.taken - self._recalled, SAMPLE_RATE))
            self._recalled += len(audio) // 2
            yield audio

    def _ask(self, *, attaches: bool) -> tuple[Any, bytes]:
        request = ffi.new("message_listen *", ((), self._id, attaches, self._output_taken))
        reply = self._link.ask(lib.MESSAGE_LISTEN, request).data
        return unpack("message_live", reply), reply[ffi.sizeof("message_live") :]

    def _position(self, counter: int) -> int:
        return self.taken + (counter - self._origin - self.taken + WRAP // 2) % WRAP - WRAP // 2

    def _read(self, record: bytes) -> Heard:
        heard = unpack("record_heard", record)
        start, end = (self._position(at) / SAMPLE_RATE for at in (heard.start, heard.end))
        result = read_result(record[ffi.sizeof("record_heard") :])
        words = tuple(
            replace(word, start=round(start + word.start, 3), end=round(start + word.end, 3))
            for word in result.words
        )
        return Heard(replace(result, words=words), start, end, bool(heard.last))
