"""Drift shows that the engine follows the float model; this, that the model knows its language."""

from difflib import SequenceMatcher

from oidocli import console, speech
from oidocli.engine import Engine

_LEAST_LIKENESS = 0.7  # of the letters heard and the letters said


def note_if_misheard(image: bytes, language: str) -> None:
    if language not in speech.LANGUAGES:
        return
    said = speech.LANGUAGES[language].check_text
    heard = Engine(image).transcribe(speech.check_clip(language)).text
    if SequenceMatcher(None, said, heard.lower()).ratio() < _LEAST_LIKENESS:
        console.note(
            f'This model heard "{said}" as "{heard}".\nIt may not be a model for the language '
            f"`{language}`: try it on your own speech before you flash it."
        )
