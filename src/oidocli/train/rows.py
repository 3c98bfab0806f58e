"""The user's speech: which rows train the model, and which only validate it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oidocli import console
from oidocli.corpus import Utterance, read_corpus
from oidocli.errors import OidoError

_ONE_IN = 20
_MOST_HELD_OUT = 200


@dataclass(frozen=True)
class Speech:
    training: tuple[Path, ...]
    validation: Path | None = None
    noise: Path | None = None
    rooms: Path | None = None
    skip_bad_rows: bool = False


def read_rows(speech: Speech) -> tuple[list[Utterance], list[Utterance]]:
    """For training and for validation. No recording is in both, however often it is listed."""

    def read(path: Path) -> list[Utterance]:
        return read_corpus(path, skip_bad_rows=speech.skip_bad_rows)

    rows = [row for path in speech.training for row in read(path)]
    sounds = [_sound(row) for row in rows]
    if speech.validation:
        validation = read(speech.validation)
    else:
        distinct = list(dict(zip(sounds, rows, strict=True)).values())
        count = min(-(-len(distinct) // _ONE_IN), _MOST_HELD_OUT)
        validation = [distinct[n] for n in np.linspace(0, len(distinct) - 1, count, dtype=int)]
    held = set(map(_sound, validation))
    training = [row for row, sound in zip(rows, sounds, strict=True) if sound not in held]
    if not training:
        raise OidoError(
            "No speech is left to train on, once the validation clips are set aside.",
            "Give more speech, or other clips to --validation.",
        )
    if speech.validation and len(training) < len(rows):
        console.note(f"Not training on {len(rows) - len(training):,} rows that validation has too.")
    return training, validation


def write_rows(rows: Sequence[Utterance], path: Path) -> None:
    """As a manifest, with where each row came from."""
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            fields = {
                "from": row.place,
                "audio_filepath": str(row.audio),
                "text": row.text,
                "offset": row.offset,
                "duration": row.duration,
            }
            print(json.dumps({k: v for k, v in fields.items() if v is not None}), file=file)


def _sound(row: Utterance) -> tuple[Path, float]:
    return row.audio.resolve(), row.offset or 0
