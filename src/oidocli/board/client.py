"""A board at the other end of a serial port, used much as the host's Engine is."""

import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from oidocli import console
from oidocli.board import diagnosis, ports
from oidocli.board.job import Job, JobLostError
from oidocli.board.link import Link, PortLostError, unpack
from oidocli.board.live import Level, NoMicrophoneError, Session
from oidocli.board.records import read_result
from oidocli.board.virtual import VirtualBoard
from oidocli.engine import ImageInfo, Samples
from oidocli.errors import OidoError
from oidocli.native.application import ffi, lib
from oidocli.transcript import Transcript

START_SECONDS = 30.0  # to check a model and copy it into PSRAM

STAGES = {
    number: name.removeprefix("OIDO_STAGE_").lower()
    for number, name in sorted(ffi.typeof("oido_stage").elements.items())
    if number not in (lib.OIDO_STAGE_IDLE, lib.OIDO_STAGE_COUNT)
}


@dataclass(frozen=True)
class Measurement:
    """One clip's run. The cycles are zero on a board that does not count them."""

    transcript: Transcript
    stage_cycles: dict[str, int]
    final_cycles: int  # from the end of the clip to its text
    internal_bytes: int  # the most that the engine has used since the board started
    external_bytes: int


class Board:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._words = b""
        self.port = link.name
        info = self._wait_until_ready()
        self.image = ImageInfo.from_c(info.image)
        self.cpu_hz: int = info.cpu_hz

    @property
    def measured(self) -> bool:
        """Whether cycles come from a real chip's counter."""
        return self.cpu_hz != 0

    @property
    def device(self) -> str:
        return "virtual board" if self.port == ports.VIRTUAL else f"board on {self.port}"

    def require(self, image: ImageInfo) -> None:
        """Refuses a board that holds any other image."""
        if self.image.image_id != image.image_id:
            same_name = self.image.profile == image.profile
            held = "another build of" if same_name else f"the profile {self.image.profile}, not"
            raise OidoError(
                f"The {self.device} holds {held} {image.profile}.",
                f"Run `oido flash {self.port} --profile {image.profile}`.",
            )

    def use_words(self, lists: bytes) -> None:
        """Sends these with each clip. They replace the flashed lists of their kinds meanwhile."""
        self._words = lists

    def transcribe(self, audio: Samples | Iterable[Samples]) -> Transcript:
        """Takes 16 kHz mono audio, whole or in blocks."""
        return self.measure(audio).transcript

    def results(self, blocks: Iterable[Samples]) -> Iterator[Transcript]:
        """A clip stretch by stretch. An empty block means that more audio is on its way."""
        for record_kind, record in self._records(lib.JOB_TRANSCRIBE, blocks):
            if record_kind == lib.RECORD_RESULT:
                yield read_result(record)

    def measure(self, audio: Samples | Iterable[Samples]) -> Measurement:
        return self._run(lib.JOB_TRANSCRIBE, [audio] if isinstance(audio, np.ndarray) else audio)

    def self_test(self) -> Transcript:
        """Transcribes the image's own clip, and fails unless the digest is the expected one."""
        return self._run(lib.JOB_SELF_TEST, []).transcript

    def listen(self) -> Session:
        """Ends any job, and follows what the board hears from now on."""
        return Session(self._link)

    def microphone_level(self, seconds: float = 1.0) -> Level | None:
        """The loudest tenth of a second in that time. None if the build has no microphone."""
        try:
            session = self.listen()
        except NoMicrophoneError:
            return None
        levels = [session.level]
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(0.05)
            session.poll()
            levels.append(session.level)
        return max(levels, key=lambda level: level.dbfs)

    def _run(self, kind: int, blocks: Iterable[Samples]) -> Measurement:
        records = list(self._records(kind, blocks))
        end = unpack("record_end", records[-1][1])
        return Measurement(
            Transcript.join(read_result(data) for of, data in records if of == lib.RECORD_RESULT),
            {name: end.stage_cycles[number] for number, name in STAGES.items()},
            end.final_cycles,
            end.internal_bytes,
            end.external_bytes,
        )

    def _records(self, kind: int, blocks: Iterable[Samples]) -> Iterator[tuple[int, bytes]]:
        """Runs a job, and fails at its end if the board did."""
        job = Job(self._link, self._wait_until_ready().receive_bytes, blocks)
        try:
            for record_kind, record in job.run(
                kind, self._words if kind == lib.JOB_TRANSCRIBE else b""
            ):
                yield record_kind, record
        except JobLostError:
            raise diagnosis.restarted(self.port, self._hello()) from None

        end = unpack("record_end", record)
        if end.image_id != self.image.image_id:
            raise OidoError(
                f"The model on the {self.device} has changed.", "Run the command again."
            )
        if end.status == lib.OIDO_WORDS_INVALID:
            raise OidoError(
                f"The {self.device} cannot read these lists of words.",
                f"Run `oido build` with ESP-IDF, then `oido flash {self.port}`.",
            )
        if end.status != lib.OIDO_OK:
            raise diagnosis.self_test_failed(self.port)

    def _hello(self) -> Any:
        hello = ffi.new("message_header *")
        try:
            reply = self._link.ask(lib.MESSAGE_HELLO, hello)
        except PortLostError:  # between clips nothing is lost with it, if it comes back
            reply = self._link.ask(lib.MESSAGE_HELLO, hello)
        return unpack("message_info", reply.data)

    def _wait_until_ready(self) -> Any:
        deadline = time.monotonic() + START_SECONDS
        while (info := self._hello()).state == lib.BOARD_STARTING and time.monotonic() < deadline:
            time.sleep(0.02)
        if info.state != lib.BOARD_READY:
            raise diagnosis.not_ready(self.port, info)
        return info


@contextmanager
def connect(
    port: str | None = None, *, restarting: bool = False, quiet: bool = False
) -> Iterator[Board]:
    """The board on `port`, or the one that `--board` means. `restarting` waits for the port."""
    name = url = ports.port_to_use(port)
    with ExitStack() as stack:
        if name == ports.VIRTUAL:
            url = stack.enter_context(closing(VirtualBoard.from_saved_flash())).url
        board = Board(stack.enter_context(closing(Link(name, url, restarting=restarting))))
        if board.image.fallen_kernels and not quiet:
            console.note(str(diagnosis.fallen_kernels(name, board.image.fallen_kernels)))
        yield board
