"""Measures live speech with a build, on LibriSpeech dev sentences. See docs/live.md.

python tools/measure_live.py accuracy LibriSpeech/dev-clean NOISE... [--sentences N] [--skip N]
python tools/measure_live.py delay LibriSpeech/dev-clean [--sentences N]
"""

import argparse
import math
import random
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from oidocli.audio import read_audio
from oidocli.bench.scoring import score
from oidocli.board import virtual
from oidocli.board.client import Board
from oidocli.board.link import Link
from oidocli.board.live import Heard
from oidocli.corpus.reading import read_librispeech
from oidocli.engine import EXTERNAL_BYTES, INTERNAL_BYTES, SAMPLE_RATE, Engine, Samples
from oidocli.image import partitions
from oidocli.live.choices import LiveChoices
from oidocli.live.file_microphone import FileMicrophone
from oidocli.live.settings import BoardSettings
from oidocli.native.application import lib
from oidocli.pipeline.folder import Build
from oidocli.simulator.chip import engine_program
from oidocli.simulator.machine import Machine
from oidocli.simulator.timing import CLOCK_HZ

SPEECH_RMS = 1000  # -30 dBFS
BLOCK = 160
LAST_OFFSET = 32  # of `last` in the chip's oido_result

Sentences = Iterator[tuple[Samples, str]]


def sentences(folder: Path, skip: int) -> Sentences:
    """In a seeded order, each at the same level."""
    utterances = read_librispeech(folder)
    random.Random(1).shuffle(utterances)
    for one in utterances[skip:]:
        yield samples_of(scaled(one.samples(), SPEECH_RMS)), one.text


def scaled(audio: np.ndarray, rms: float) -> np.ndarray:
    return np.asarray(audio * (rms / audio.std()))


def samples_of(audio: np.ndarray) -> Samples:
    return np.asarray(audio.round().clip(-32768, 32767), np.int16)


def listen(image: bytes, recording: Samples) -> list[Heard]:
    parts = {
        partitions.TABLE_OFFSET: partitions.to_binary(partitions.layout()),
        partitions.SETTINGS_OFFSET: BoardSettings(LiveChoices()).encode([]),
        partitions.MODEL_OFFSET: image,
    }
    board = virtual.VirtualBoard(virtual.write_flash(b"", parts), listens=True)
    with closing(board), closing(Link("virtual", board.url)) as link:
        session, heard = Board(link).listen(), []
        microphone = FileMicrophone(board, [recording], fast=True)
        while not microphone.is_done(session):
            microphone.play()
            heard += session.poll()
            time.sleep(0.02)
    return heard


def accuracy(image: bytes, source: Sentences, noises: list[Path], count: int, snr: float) -> None:
    """Pauses last 1 to 4 s, and the noise runs on for a minute after the last sentence."""
    rng, engine = np.random.default_rng(1), Engine(image)
    backgrounds = [rng.normal(size=60 * SAMPLE_RATE), *map(read_audio, noises)]
    spoken, live, separate, stray, seconds = [], [], [], [], 0.0
    for background in backgrounds:
        clips, texts = zip(*islice(source, count // len(backgrounds)), strict=True)
        pauses = rng.integers(SAMPLE_RATE, 4 * SAMPLE_RATE, len(clips))
        ends = np.cumsum(pauses + [len(clip) for clip in clips])
        spans = [slice(end - len(clip), end) for end, clip in zip(ends, clips, strict=True)]
        mix = np.resize(
            scaled(background, SPEECH_RMS / 10 ** (snr / 20)), ends[-1] + 60 * SAMPLE_RATE
        )
        for span, clip in zip(spans, clips, strict=True):
            mix[span] += clip
        recording = samples_of(mix)

        words = [word for heard in listen(image, recording) for word in heard.transcript.words]
        for word in words:
            middle = (word.start + word.end) / 2 * SAMPLE_RATE
            if not any(span.start <= middle < span.stop for span in spans):
                stray.append(f"{word.text} (background {len(spoken) + 1}, {word.start:.1f} s)")
        spoken.append(" ".join(texts))
        live.append(" ".join(word.text for word in words))
        separate.append(" ".join(engine.transcribe(recording[span]).text for span in spans))
        seconds += len(recording) / SAMPLE_RATE
        both = [score(spoken[-1:], said[-1:]).wer for said in (live, separate)]
        print(f"background {len(spoken)}: live {both[0]:.2f}, separate {both[1]:.2f}", flush=True)
    whole = score(spoken, live)
    print(f"{seconds / 60:.0f} min, {whole.words} words; outside the sentences: {stray}")
    print(f"WER: live {whole.wer:.2f}, separate {score(spoken, separate).wer:.2f}")


def final_text_time(image: bytes, recording: Samples) -> float:
    """Runs the listener on the simulated chip, where audio arrives by the clock while it works."""
    machine = Machine(engine_program())
    psram = EXTERNAL_BYTES - lib.OIDO_LISTENER_BYTES
    status = machine.call(
        "runner_open",
        *(machine.put(image, "flash", 64), len(image)),
        *(machine.allocate(INTERNAL_BYTES, "internal", 64), INTERNAL_BYTES),
        *(machine.allocate(psram, "psram", 64), psram),
    )
    assert status == lib.OIDO_OK
    engine = int(machine.read(machine.address("engine"), 1, np.uint32)[0])
    memory = machine.allocate(lib.OIDO_LISTENER_BYTES, "psram", 64)
    listener = machine.call("oido_listener_open", memory, engine, lib.OIDO_WAIT_MS)
    heard = machine.allocate(64)
    # The ring gets it all at once. The listener's first word says how much has arrived.
    machine.call("oido_listener_hear", listener, machine.put(recording, "flash"), len(recording))
    origin, text_at = machine.counts.cycles / CLOCK_HZ, math.inf

    def now() -> float:
        return machine.counts.cycles / CLOCK_HZ - origin

    def capture() -> None:
        arrived = min(int(now() * SAMPLE_RATE) // BLOCK * BLOCK, len(recording))
        machine.write(listener, np.array([arrived], np.uint32))

    while now() < len(recording) / SAMPLE_RATE:
        capture()
        if not machine.call("oido_listener_poll", listener, heard, meanwhile=capture):
            origin -= BLOCK / SAMPLE_RATE  # the core sleeps
        elif machine.read(heard + LAST_OFFSET, 1)[0]:
            text_at = now()
    return text_at


def delay(image: bytes, source: Sentences, count: int, snr: float) -> None:
    """Of sentences with 3.8 to 4.2 s of words. Where those end is taken from the model."""
    rng, engine, delays = np.random.default_rng(1), Engine(image), []
    for clip, _ in source:
        words = engine.transcribe(clip).words if 4 < len(clip) / SAMPLE_RATE < 5.2 else ()
        if not words or not 3.8 <= words[-1].end - words[0].start <= 4.2:
            continue
        mix = np.pad(clip, (2 * SAMPLE_RATE, 3 * SAMPLE_RATE)).astype(float)
        mix += rng.normal(0, SPEECH_RMS / 10 ** (snr / 20), len(mix))
        delays.append(final_text_time(image, samples_of(mix)) - 2 - words[-1].end)
        print(f"{delays[-1]:.2f} s: {' '.join(word.text for word in words)}", flush=True)
        if len(delays) == count:
            break
    print(f"Simulated: median {np.median(delays):.2f} s, {min(delays):.2f} to {max(delays):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "delay"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("noises", type=Path, nargs="*")
    parser.add_argument("--profile")
    parser.add_argument("--sentences", type=int, default=20)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--snr", type=float, default=20)
    args = parser.parse_args()
    image = Build.find(args.profile).read_image()
    source = sentences(args.folder, args.skip)
    if args.what == "accuracy":
        accuracy(image, source, args.noises, args.sentences, args.snr)
    else:
        delay(image, source, args.sentences, args.snr)


if __name__ == "__main__":
    main()
