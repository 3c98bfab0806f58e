"""A corpus, checked and decoded once into a file that training reads in place."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oidocli import console
from oidocli.audio import SAMPLE_RATE
from oidocli.corpus import Utterance
from oidocli.errors import OidoError
from oidocli.model.conformer import Floats
from oidocli.train.vocabulary import Vocabulary

SHORTEST_SECONDS, LONGEST_SECONDS = 0.1, 40
_PIECES_A_SECOND = 25  # one a frame
_ROWS_SHOWN = 20


@dataclass(frozen=True)
class Clip:
    text: str
    tokens: list[int]
    integers: NDArray[np.int16]

    @property
    def samples(self) -> Floats:
        """Within +-1."""
        return np.multiply(self.integers, 1 / 32768, dtype=np.float32)


def load_clips(
    utterances: Sequence[Utterance], vocabulary: Vocabulary, store: Path, *, skip_bad_rows: bool
) -> list[Clip]:
    """`store` holds the samples, and is used again if it is there."""
    texts = [vocabulary.fold(utterance.text) for utterance in utterances]
    lengths, faults = _decode(utterances, store)
    samples = np.memmap(store, np.int16, "r") if any(lengths) else np.zeros(0, np.int16)
    clips, ends = [], np.cumsum(lengths)
    for number, (text, length, end) in enumerate(zip(texts, lengths, ends, strict=True)):
        if number in faults:
            continue
        if unknown := vocabulary.unknown_letters(text):
            hint = "Write numbers in words" if unknown.isdigit() else "Try --new-vocabulary"
            faults[number] = f"The model has no piece for `{unknown}`. {hint}."
        elif len(tokens := vocabulary.encode([text])[0]) > length / SAMPLE_RATE * _PIECES_A_SECOND:
            faults[number] = f"The text is too long for {length / SAMPLE_RATE:.1f} s of audio."
        else:
            clips.append(Clip(text, tokens, np.asarray(samples[end - length : end])))
    if faults:
        rows = [f"{utterances[n].place}: {faults[n]}" for n in sorted(faults)[:_ROWS_SHOWN]]
        more = [f"and {len(faults) - len(rows):,} more"] if len(faults) > len(rows) else []
        summary = f"{len(faults):,} of {len(utterances):,} rows cannot be trained on:"
        report = "\n  ".join([summary, *rows, *more])
        if not (skip_bad_rows and clips):
            raise OidoError(report, "Correct them, or leave them out with --skip-bad-rows.")
        console.note(report)
    return clips


def _decode(utterances: Sequence[Utterance], store: Path) -> tuple[list[int], dict[int, str]]:
    """Each utterance's number of samples in `store`, and why any has none."""
    index = store.with_suffix(".json")
    if not index.exists():
        lengths, faults = [0] * len(utterances), []
        with store.open("wb") as file, console.progress("Reading", len(utterances)) as advance:
            for number, utterance in enumerate(utterances):
                try:
                    lengths[number] = file.write(_samples(utterance).tobytes()) // 2
                except OidoError as error:
                    faults.append((number, error.problem.removeprefix(f"{utterance.place}: ")))
                advance(1)
        partial = index.with_suffix(".partial")
        partial.write_text(json.dumps([lengths, faults]), "utf-8")
        partial.replace(index)
    lengths, faults = json.loads(index.read_bytes())
    return lengths, dict(faults)


def _samples(utterance: Utterance) -> NDArray[np.int16]:
    samples = utterance.samples()
    if not SHORTEST_SECONDS <= (seconds := len(samples) / SAMPLE_RATE) <= LONGEST_SECONDS:
        limits = f"{SHORTEST_SECONDS} to {LONGEST_SECONDS} s"
        raise OidoError(f"The audio lasts {seconds:.1f} s, and training takes {limits}.", "")
    return samples
