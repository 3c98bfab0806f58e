"""Drift shows that the engine follows the float model; this, that the model knows its language."""

from difflib import SequenceMatcher

from oidocli import console, speech
from oidocli.engine import Engine
from oidocli.image.reader import read_stream

_LEAST_LIKENESS = 0.7  # of the letters heard and the letters said


def note_if_misheard(image: bytes, language: str) -> None:
    if language not in speech.LANGUAGES:
        return
    said = speech.LANGUAGES[language].check_text
    heard = Engine(image).transcribe(speech.check_clip(language)).text
    if SequenceMatcher(None, said, heard.lower()).ratio() < _LEAST_LIKENESS:
        cause = "need more look-ahead, or may " if read_stream(image) else ""
        console.note(
            f'This model heard "{said}" as "{heard}".\nIt may {cause}not be a model for the '
            f"language `{language}`: try it on your own speech before you flash it."
        )
