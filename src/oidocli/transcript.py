"""What a clip said, whichever device heard it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Word:
    text: str
    start: float  # seconds from the start of the clip
    end: float
    confidence: float  # 0 to 1

    @classmethod
    def from_c(cls, text: bytes, word: Any) -> Self:
        """Reads an `oido_word`, which points into its result's text."""
        spelling = text[word.text_offset : word.text_offset + word.text_bytes]
        return cls(
            spelling.decode(errors="replace"),
            word.start_ms / 1000,
            word.end_ms / 1000,
            word.confidence / 1000,
        )


@dataclass(frozen=True)
class Command:
    text: str | None  # its line in the list, or None for no match
    score: float  # 0 to 1, of the nearest command even if that is no match

    @classmethod
    def from_c(cls, text: bytes, score: int) -> Self:
        return cls(text.decode(errors="replace") or None, score / 1000)


@dataclass(frozen=True)
class Transcript:
    text: str
    words: tuple[Word, ...]
    digest: str  # 16 hex digits that hash every score: equal digests mean bit-equal results
    command: Command | None = None  # only where there is a list of commands
    partial: str = ""  # the words after `text` that may yet change; a later result settles them

    @classmethod
    def from_c(
        cls,
        text: bytes,
        words: Iterable[Any],
        digest: int,
        command: Command | None = None,
        partial: bytes = b"",
    ) -> Self:
        """Reads the parts of one `oido_result`."""
        return cls(
            text.decode(errors="replace"),
            tuple(Word.from_c(text, word) for word in words),
            f"{digest:016x}",
            command,
            partial.decode(errors="ignore"),  # it may end in mid-character
        )

    @classmethod
    def join(cls, stretches: Iterable[Self]) -> Self:
        """A whole clip from its results in order. The last digest covers them all."""
        parts = list(stretches)
        return cls(
            " ".join(part.text for part in parts if part.text),
            tuple(word for part in parts for word in part.words),
            parts[-1].digest,
            parts[-1].command,
        )
