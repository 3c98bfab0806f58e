"""The forms in which `oido transcribe` gives its results: text, JSON, CSV and subtitles."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from oidocli import console
from oidocli.transcript import Transcript


class Writer(ABC):
    @abstractmethod
    def write(self, file: str, results: Iterable[Transcript]) -> None:
        """Takes one file's results as they come. They may end in an exception."""

    def progress(self, total: int | None) -> AbstractContextManager[Callable[[int], None]]:
        return console.progress("Transcribing", total)
