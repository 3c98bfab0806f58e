"""A corpus, checked and decoded once into a file that training reads in place."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from oidocli import console
from oidocli.audio import SAMPLE_RATE, Samples
from oidocli.corpus import Utterance
from oidocli.corpus.manifest import BadRow, Faults
from oidocli.corpus.text import normalise
from oidocli.errors import OidoError
from oidocli.model.conformer import Floats
from oidocli.pipeline.cache import key
from oidocli.quantize.encoder import FRAMES_A_SECOND
from oidocli.train.vocabulary import Vocabulary

SHORTEST_SECONDS, LONGEST_SECONDS = 0.1, 40


@dataclass(frozen=True)
class Clip:
    text: str
    tokens: list[int]
    integers: Samples

    @property
    def samples(self) -> Floats:
        """Within +-1."""
        return np.multiply(self.integers, 1 / 32768, dtype=np.float32)


def audio_key(utterances: Sequence[Utterance]) -> str:
    """Changes with the recordings, by their sizes and dates, and not with their text."""
    marks = []
    for row in utterances:
        status = row.audio.stat()
        marks.append((str(row.audio), status.st_size, status.st_mtime_ns, row.offset, row.duration))
    return key(marks)[:12]


def load_clips(
    training: Sequence[Utterance],
    validation: Sequence[Utterance],
    vocabulary: Vocabulary,
    folder: Path,
    *,
    skip_bad_rows: bool,
) -> tuple[list[Clip], list[Clip]]:
    """`folder` keeps the samples for the next call. Validation clips get no tokens."""
    stores = [folder / f"{audio_key(rows)}.pcm" for rows in (training, validation)]
    faults = Faults(only_note=skip_bad_rows)
    with FileLock(folder / "audio.lock"):  # machines may share the folder
        for stale in set(folder.glob("*.pcm")) - set(stores):
            stale.with_suffix(".json").unlink(missing_ok=True)
            stale.unlink()
        clips = _checked(training, stores[0], vocabulary, faults)
        held_out = _checked(validation, stores[1], None, faults)
    faults.check("The speech", "Correct each such row, or leave them out with --skip-bad-rows.")
    if not (clips and held_out):
        purpose = "validate" if clips else "train"
        raise OidoError(f"No row is left to {purpose} on.", "Correct the rows above.")
    return clips, held_out


def load_recordings(rows: Sequence[Utterance], folder: Path) -> list[Samples]:
    """Of any length, where no text has to be aligned. `folder` keeps them for the next call."""
    recordings, unread = _stored(rows, folder / f"{audio_key(rows)}.pcm", Utterance.samples)
    for problem in unread.values():
        raise OidoError(problem, "Remove that file, or record it again.")
    return recordings


def _checked(
    utterances: Sequence[Utterance], store: Path, vocabulary: Vocabulary | None, faults: Faults
) -> list[Clip]:
    recordings, unread = _stored(utterances, store, _samples)
    clips = []
    for number, (row, samples) in enumerate(zip(utterances, recordings, strict=True)):
        try:
            if number in unread:
                raise BadRow(unread[number])
            text = normalise(row.text)
            tokens = _tokens(text, len(samples) / SAMPLE_RATE, vocabulary) if vocabulary else []
            clips.append(Clip(text, tokens, samples))
        except BadRow as fault:
            faults.add(row.place, fault)
    return clips


def _tokens(text: str, seconds: float, vocabulary: Vocabulary) -> list[int]:
    if unknown := vocabulary.unknown_letters(text):
        hint = (
            "write numbers in words" if any(map(str.isdigit, unknown)) else "try --new-vocabulary"
        )
        raise BadRow(f"the model has no piece for `{unknown}`; {hint}.")
    tokens = vocabulary.encode([text])[0] if text else []
    if len(tokens) > seconds * FRAMES_A_SECOND:  # a frame gives one at most
        raise BadRow(f"its text is too long for {seconds:.1f} s of audio.")
    return tokens


def _stored(
    utterances: Sequence[Utterance], store: Path, read: Callable[[Utterance], Samples]
) -> tuple[list[Samples], dict[int, str]]:
    """Each utterance's samples, mapped from `store`, and why any has none."""
    index = store.with_suffix(".json")
    if not (index.exists() and store.exists()):
        index.unlink(missing_ok=True)
        lengths, faults = [0] * len(utterances), []
        with store.open("wb") as file, console.progress("Reading", len(utterances)) as advance:
            for number, utterance in enumerate(utterances):
                try:
                    lengths[number] = file.write(read(utterance).tobytes()) // 2
                except OidoError as error:
                    faults.append((number, error.problem.removeprefix(f"{utterance.place}: ")))
                advance(1)
        partial = index.with_suffix(".partial")
        partial.write_text(json.dumps([lengths, faults]), "utf-8")
        partial.replace(index)
    lengths, faults = json.loads(index.read_bytes())
    samples = np.memmap(store, np.int16, "r") if any(lengths) else np.zeros(0, np.int16)
    return np.split(np.asarray(samples), np.cumsum(lengths))[:-1], dict(faults)


def _samples(utterance: Utterance) -> Samples:
    samples = utterance.samples()
    if not SHORTEST_SECONDS <= (seconds := len(samples) / SAMPLE_RATE) <= LONGEST_SECONDS:
        limits = f"{SHORTEST_SECONDS} to {LONGEST_SECONDS} s"
        raise OidoError(f"its audio lasts {seconds:.1f} s, and training takes {limits}.", "")
    return samples
