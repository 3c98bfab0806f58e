"""Transcribes files in order, several at once where the device can."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from threading import Event

from oidocli import console
from oidocli.audio import Samples, stream_audio
from oidocli.devices import Device
from oidocli.errors import OidoError
from oidocli.transcript import Transcript


class _UnreadableError(OidoError):
    """The fault of one file. A fault of the device ends the whole run."""


def transcribe_files(
    device: Device, files: Sequence[str]
) -> Iterator[tuple[str, Transcript | OidoError]]:
    """Yields each file with its transcript, or with the reason why it cannot be read."""
    stopped = Event()

    def blocks(file: str) -> Iterator[Samples]:
        try:
            for block in stream_audio(file):
                if stopped.is_set():  # so that Ctrl-C does not wait for the end of a long file
                    return
                yield block
        except OidoError as error:
            raise _UnreadableError(error.problem, error.next_step) from error

    def transcribe(file: str) -> tuple[str, Transcript | OidoError]:
        try:
            return file, device.transcribe(blocks(file))
        except _UnreadableError as error:
            return file, error

    if min(device.parallel_clips, len(files)) == 1:
        yield from map(transcribe, files)
        return
    pool = ThreadPoolExecutor(device.parallel_clips)
    try:
        yield from pool.map(transcribe, files)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def _record(transcript: Transcript) -> dict[str, object]:
    record = asdict(transcript)
    if command := record.pop("command"):
        record |= {"command": command["text"], "command_score": command["score"]}
    return record


def _line(transcript: Transcript) -> str:
    if command := transcript.command:
        return f"{transcript.text} => {command.text or '(no match)'} [{command.score:.2f}]".strip()
    return transcript.text


def print_transcripts(device: Device, files: Sequence[str], *, as_json: bool) -> bool:
    """Returns whether every file could be read."""
    if not as_json:
        console.note(f"Profile {device.profile}, on the {device.name}.")
    all_read = True
    with console.progress("Transcribing", len(files) if len(files) > 1 else None) as advance:
        for file, outcome in transcribe_files(device, files):
            if isinstance(outcome, OidoError):
                console.error(outcome)
                all_read = False
            elif as_json:
                source = {"profile": device.profile, "device": device.name}
                console.result_json({"file": file} | _record(outcome) | source)
            else:
                console.result(f"{file}: {_line(outcome)}" if len(files) > 1 else _line(outcome))
            advance(1)
    return all_read
