"""`oido listen`: from a board's microphone to the terminal, and to a recording."""

import time
import wave
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from oidocli import console
from oidocli.audio import stream_audio
from oidocli.board import ports
from oidocli.board.client import Board, connect
from oidocli.board.link import Link
from oidocli.board.live import Session
from oidocli.board.virtual import VirtualBoard
from oidocli.engine import SAMPLE_RATE
from oidocli.errors import OidoError
from oidocli.live.file_microphone import FileMicrophone
from oidocli.live.view import View, status_line

POLL_SECONDS = 0.02
FAULT_SECONDS = 2.0  # a level is reported as a fault once it has been one for this long
MOST_SAVED_HOURS = 36  # a WAV file holds 4 GB


@dataclass(frozen=True)
class Listening:
    port: str | None
    file: str | None  # the virtual board's microphone
    fast: bool
    save: Path | None
    seconds: float | None
    as_json: bool
    partial: bool

    def run(self) -> None:
        """Until Ctrl-C, the time given, or the end of the file."""
        with ExitStack() as stack:
            board, virtual = self._open(stack)
            session = board.listen()
            record = stack.enter_context(_recording(self.save)) if self.save else None
            console.note(f"Profile {board.image.profile}, on the {board.device}. Ctrl-C stops.")
            view = View(board.image.profile, board.device, self.as_json, self.partial)
            show_status = stack.enter_context(status_line())
            microphone = None
            if virtual and self.file:
                microphone = FileMicrophone(virtual, stream_audio(self.file), fast=self.fast)
            troubles = _Troubles(checks_level=microphone is None)
            stack.callback(view.finish)  # settled words outlive an error too

            with suppress(KeyboardInterrupt):
                while not self._is_over(session, microphone):
                    if microphone:
                        microphone.play()
                    time.sleep(POLL_SECONDS)
                    for heard in session.poll():
                        view.add(heard)
                    if record:
                        for audio in session.new_audio():
                            record(audio)
                    while virtual and virtual.pin_changes:
                        pin, high = virtual.pin_changes.popleft()
                        console.note(f"GPIO{pin} is {'high' if high else 'low'}.")
                    troubles.tell(session)
                    show_status(session.level, view.unfinished)

    def _open(self, stack: ExitStack) -> tuple[Board, VirtualBoard | None]:
        if self.file:
            virtual = stack.enter_context(closing(VirtualBoard.from_saved_flash(listens=True)))
            return Board(stack.enter_context(closing(Link(ports.VIRTUAL, virtual.url)))), virtual
        port = ports.port_to_use(self.port)
        if port == ports.VIRTUAL:
            raise OidoError(
                "The virtual board has no microphone of its own.",
                "Attach a board, or give this one a recording: `oido listen --microphone FILE`.",
            )
        return stack.enter_context(connect(port)), None

    def _is_over(self, session: Session, microphone: FileMicrophone | None) -> bool:
        # Not `taken`: what was said in time may still be waiting for its text.
        if self.seconds is not None and session.done >= self.seconds * SAMPLE_RATE:
            return True
        return microphone is not None and microphone.is_done(session)


class _Troubles:
    def __init__(self, *, checks_level: bool) -> None:
        self._checks_level = checks_level
        self._sound_at = self._lost_told_at = time.monotonic()
        self._lost_told = 0
        self._note_once = cache(console.note)

    def tell(self, session: Session) -> None:
        now = time.monotonic()
        fault = session.level.fault() if self._checks_level else None
        if fault is None:
            self._sound_at = now
        elif now - self._sound_at > FAULT_SECONDS:
            self._note_once(str(fault))
        if session.missed:
            self._note_once("This computer fell behind, and missed some of the text or the audio.")
        if session.lost > self._lost_told and now - self._lost_told_at > FAULT_SECONDS:
            self._lost_told, self._lost_told_at = session.lost, now
            console.note(
                f"The board fell behind, and has lost {session.lost / SAMPLE_RATE:.2f} s of audio. "
                "Try a faster profile."
            )


@contextmanager
def _recording(path: Path) -> Iterator[Callable[[bytes], None]]:
    """The file is whole after every write. One that stays empty is removed."""
    try:
        file = path.open("xb")
    except OSError as error:
        raise OidoError(
            f"Cannot save to {path}: {error.strerror}.", "Give the path of a new .wav file."
        ) from error
    with file, wave.open(file, "wb") as recording:
        recording.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))

        def record(audio: bytes) -> None:
            if recording.tell() > MOST_SAVED_HOURS * 3600 * SAMPLE_RATE:
                raise OidoError(f"{path} is as long as a WAV file can be.", "Start another.")
            recording.writeframes(audio)

        try:
            yield record
        finally:
            if recording.tell() == 0:
                recording.close()
                file.close()
                path.unlink()
