"""Synthetic speech that ships with the package; tools/make_speech.py writes it.

A language that has none, or an unknown one, gets the English clips.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oidocli.audio import Samples, read_audio

CHECK_TEXT = "the children walked along the river and watched the boats go under the old bridge"
KNOWN_ANSWER_TEXT = "good morning"

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Clips:
    folder: Path
    check_text: str
    known_answer_text: str


LANGUAGES = {
    "en": Clips(FOLDER, CHECK_TEXT, KNOWN_ANSWER_TEXT),
    "es": Clips(
        FOLDER / "es", "el niño caminó por la montaña y después volvió a su casa", "buenos días"
    ),
}


def guess_language(pieces: Sequence[str]) -> str | None:
    """No checkpoint states its language, but a vocabulary's letters give Spanish away."""
    return "es" if set("ñáéíóú") <= set("".join(pieces)) else None


def calibration_clips(language: str | None = None) -> list[Samples]:
    """A few minutes in all: several voices, varied, clean and in noise and rooms."""
    return [read_audio(path) for path in sorted(_folder(language).glob("calibration/*.opus"))]


def check_clip(language: str | None = None) -> Samples:
    """About 4 s. It is not among the calibration clips."""
    return read_audio(_folder(language) / "check.flac")


def known_answer_clip(language: str | None = None) -> Samples:
    """About 1 s: short enough to travel inside a model image."""
    return read_audio(_folder(language) / "known_answer.flac")


def _folder(language: str | None) -> Path:
    return LANGUAGES.get(language or "en", LANGUAGES["en"]).folder
