"""Transcribes files in order, several at once where the device can, and passes results on as
they come."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from threading import Event, Thread

import numpy as np

from oidocli import console
from oidocli.audio import STANDARD_INPUT, Samples, stream_audio
from oidocli.audio.decoding import estimate_seconds
from oidocli.audio.folders import Recording, recordings_of
from oidocli.devices import Device
from oidocli.errors import OidoError
from oidocli.output import Writer
from oidocli.relay import Relay
from oidocli.transcript import Transcript

BLOCKS_AHEAD = 16
STEPS = 1000  # of the progress bar, for each file
RESULTS_AHEAD = 1024  # of a file that waits for its turn to be printed


class _UnreadableError(OidoError):
    """The fault of one file. A fault of the device ends the whole run."""


def find_recordings(arguments: Sequence[str]) -> tuple[list[Recording], bool]:
    """Also returns whether every folder could be read, and held audio."""
    recordings, all_found = [], True
    for argument in arguments:
        try:
            recordings += recordings_of(argument)
        except OidoError as error:
            console.error(error)
            all_found = False
    return recordings, all_found


def transcribe_files(device: Device, files: Sequence[str], writer: Writer) -> bool:
    """Returns whether every file could be read."""
    all_read, stopped = True, Event()
    with (
        _interrupt_sets(stopped) if list(files) == [STANDARD_INPUT] else nullcontext(),
        writer.progress(STEPS * len(files) if any(map(_is_regular, files)) else None) as advance,
        _started(device, files, stopped) as clips,
    ):
        for file, results in zip(files, clips, strict=True):
            try:
                writer.write(file, _advancing(file, results, advance))
            except _UnreadableError as error:
                console.error(error)
                all_read = False
    return all_read


def _advancing(
    file: str, results: Iterator[Transcript], advance: Callable[[int], None]
) -> Iterator[Transcript]:
    """Moves the bar by STEPS in all, following the words' times through a long file."""
    seconds = estimate_seconds(file) if console.shows_progress() and _is_regular(file) else None
    done = 0
    try:
        for result in results:
            if seconds and result.words:
                reached = min(STEPS, int(STEPS * result.words[-1].end / seconds))
                advance(reached - done)
                done = reached
            yield result
    finally:
        advance(STEPS - done)


def _is_regular(file: str) -> bool:
    return file != STANDARD_INPUT and os.path.isfile(file)  # noqa: PTH113 (never raises)


@contextmanager
def _started(
    device: Device, files: Sequence[str], stopped: Event
) -> Iterator[list[Iterator[Transcript]]]:
    """Each file's results, to be read in order."""
    clips = [device.results(_blocks(file, stopped)) for file in files]
    if min(device.parallel_clips, len(files)) == 1:
        yield clips
        return
    relays = [Relay(results, RESULTS_AHEAD) for results in clips]
    pool = ThreadPoolExecutor(device.parallel_clips)
    try:
        for relay in relays:
            pool.submit(relay.pump)
        yield [relay.items() for relay in relays]
    finally:
        stopped.set()
        for relay in relays:
            relay.close()
        pool.shutdown(cancel_futures=True)


def _blocks(file: str, stopped: Event) -> Iterator[Samples]:
    blocks = stream_audio(file)
    try:
        for block in blocks if _is_regular(file) else _without_waiting(blocks):
            yield block
            if stopped.is_set():
                return
    except OidoError as error:
        raise _UnreadableError(error.problem, error.next_step) from error


def _without_waiting(blocks: Iterator[Samples]) -> Iterator[Samples]:
    """Gives empty blocks while a pipe has nothing, so that a board's results are still fetched."""
    with closing(Relay(blocks, BLOCKS_AHEAD)) as relay:
        Thread(target=relay.pump, daemon=True).start()
        yield from relay.items(while_waiting=[np.empty(0, np.int16)])


@contextmanager
def _interrupt_sets(stopped: Event) -> Iterator[None]:
    """Ctrl-C is how a live recording ends, so the first one waits for the last words."""

    def stop(*_arguments: object) -> None:
        stopped.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if stopped.is_set():
        raise KeyboardInterrupt
