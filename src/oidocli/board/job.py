"""Carries one job's audio to the board and its records back, sending again whatever is lost."""

import secrets
import time
from collections.abc import Iterable, Iterator

from oidocli.board.link import Link, Reply, unpack
from oidocli.board.records import whole_records
from oidocli.engine import Samples
from oidocli.errors import OidoError
from oidocli.native.application import ffi, lib

FRAMES_IN_FLIGHT = 3  # enough to keep a 921,600 baud line busy through 20 ms of delay
POLL_SECONDS = 0.004
STALL_SECONDS = 60.0  # the board's own watchdog acts well before this
SAMPLE_BYTES = 2

# How far a clip has come: its samples, and whether its end is known. Tuples compare in that order.
Position = tuple[int, bool]
NOTHING: Position = (0, False)


class JobLostError(Exception):
    """The board restarted, or another program gave it a job."""


class Job:
    def __init__(self, link: Link, receive_bytes: int, blocks: Iterable[Samples]) -> None:
        self._link = link
        self._id = 1 + secrets.randbelow(0xFFFFFFFF)
        room = receive_bytes // FRAMES_IN_FLIGHT - lib.FRAME_OVERHEAD - ffi.sizeof("message_feed")
        self._frame_samples: int = min(room, lib.PROTOCOL_DATA_BYTES) // SAMPLE_BYTES

        self._blocks = iter(blocks)  # an empty one means that the next is not there yet
        self._all_read = False
        self._audio = bytearray()  # from the first sample that the board has not taken
        self._sent = self._taken = NOTHING
        self._limit = 0
        self._in_flight: dict[int, Position] = {}  # by tag: where each should bring the board

        self._output = bytearray()  # from the first record not yet given out
        self._output_taken = 0
        self._pulse = 0

    def run(self, kind: int, words: bytes = b"") -> Iterator[tuple[int, bytes]]:
        """Yields each record's kind and bytes, down to RECORD_END."""
        start = ffi.new("message_start *", {"job": self._id, "kind": kind})
        start.word_samples = len(words) // SAMPLE_BYTES
        self._audio += words
        self._link.ask(lib.MESSAGE_START, start)
        stalled = 0.0
        while stalled < STALL_SECONDS:
            self._fill_window()
            waiting_since = time.monotonic()
            moved = self._take_reply() or not (self._audio or self._all_read)  # or has no work
            stalled = 0 if moved else stalled + time.monotonic() - waiting_since
            for record_kind, record in whole_records(self._output):
                yield record_kind, record
                if record_kind == lib.RECORD_END:
                    return
        raise OidoError(
            f"The board on {self._link.name} answers, but gets no further with the audio.",
            "Try another cable, press the board's RESET (EN) button, and try again.",
        )

    def _fill_window(self) -> None:
        while len(self._in_flight) < FRAMES_IN_FLIGHT:
            audio, reach = self._next_audio()
            if reach == self._sent and self._in_flight:
                return  # with none in flight, an empty frame asks for news
            flags = lib.FEED_ENDS_CLIP if reach[1] else 0
            feed = ffi.new(
                "message_feed *", ((), self._id, self._sent[0], self._output_taken, flags)
            )
            self._in_flight[self._link.send(lib.MESSAGE_FEED, feed, audio)] = reach
            self._sent = reach

    def _next_audio(self) -> tuple[bytes, Position]:
        """A whole frame of samples or as many as there are, if the board has room for them."""
        first = (self._sent[0] - self._taken[0]) * SAMPLE_BYTES
        end = first + self._frame_samples * SAMPLE_BYTES
        while len(self._audio) <= end:
            block = next(self._blocks, None)
            self._all_read = block is None
            if block is None or len(block) == 0:
                break
            self._audio += block.astype("<i2", casting="equiv", copy=False).tobytes()
        audio = bytes(self._audio[first:end])
        reach = self._sent[0] + len(audio) // SAMPLE_BYTES
        if self._limit == 0 or reach > self._limit:
            return b"", self._sent
        return audio, (reach, self._all_read and len(self._audio) <= end)

    def _take_reply(self) -> bool:
        """Waits for one, and returns whether anything has moved on the board."""
        reply = self._link.receive()
        if reply is None:
            self._in_flight.clear()
            self._sent = self._taken
            return False
        if reply.type != lib.MESSAGE_PROGRESS:
            return False
        progress = unpack("message_progress", reply.data)
        if progress.job != self._id:
            if reply.tag in self._in_flight:
                raise JobLostError
            return False

        before = (self._taken, self._limit, self._output_taken)
        self._limit = max(self._limit, progress.samples_limit)
        self._settle(reply, (progress.samples_taken, bool(progress.flags & lib.FEED_ENDS_CLIP)))
        output = reply.data[ffi.sizeof("message_progress") :]
        self._output += (fresh := output[self._output_taken - progress.output_offset :])
        self._output_taken += len(fresh)

        flowing = before != (self._taken, self._limit, self._output_taken)
        if not flowing and not self._in_flight:
            time.sleep(POLL_SECONDS)
        working, self._pulse = progress.pulse != self._pulse, progress.pulse
        return flowing or working

    def _settle(self, reply: Reply, taken: Position) -> None:
        if taken > self._taken:
            del self._audio[: (taken[0] - self._taken[0]) * SAMPLE_BYTES]
            self._taken = taken
            self._sent = max(self._sent, taken)
        if reply.tag not in self._in_flight:
            return
        # The line keeps order, so the frames before this one are answered or lost.
        tags = list(self._in_flight)
        later = tags[tags.index(reply.tag) + 1 :]
        if taken < self._in_flight[reply.tag]:
            self._sent = self._taken
            self._in_flight = dict.fromkeys(later, NOTHING)  # the board will refuse these too
        else:
            self._in_flight = {tag: self._in_flight[tag] for tag in later}
