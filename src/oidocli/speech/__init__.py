"""Synthetic speech that ships with the package; tools/make_speech.py writes it."""

from pathlib import Path

from oidocli.audio import Samples, read_audio

CHECK_TEXT = "the children walked along the river and watched the boats go under the old bridge"
KNOWN_ANSWER_TEXT = "good morning"

FOLDER = Path(__file__).parent


def calibration_clips() -> list[Samples]:
    """About four minutes in all: three voices, varied, clean and in noise and rooms."""
    return [read_audio(path) for path in sorted((FOLDER / "calibration").glob("*.opus"))]


def check_clip() -> Samples:
    """CHECK_TEXT, about 4 s. It is not among the calibration clips."""
    return read_audio(FOLDER / "check.flac")


def known_answer_clip() -> Samples:
    """KNOWN_ANSWER_TEXT, about 1 s: short enough to travel inside a model image."""
    return read_audio(FOLDER / "known_answer.flac")
