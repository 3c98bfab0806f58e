"""Groups timed words into subtitles that can be read: short, and broken where speech pauses."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from oidocli.transcript import Word

LINE_CHARACTERS = 42
MOST_LINES = 2
MOST_SECONDS = 7.0
LEAST_SECONDS = 1.0  # where the next cue leaves room
PAUSE_SECONDS = 0.8  # a silence this long ends a cue
LINGER_SECONDS = 0.4  # the model marks a word's last piece before its sound ends


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    lines: Sequence[str]


def make_cues(words: Iterable[Word]) -> Iterator[Cue]:
    """Gives each cue once a word after it is known. Cues do not overlap."""
    held: list[Word] = []
    for word in words:
        if held and word.start - held[-1].end >= PAUSE_SECONDS:
            yield _cue(held, word.start)
            held = []
        held.append(word)
        while len(held) > 1 and not _fits(held):
            cut = _best_cut(held)
            yield _cue(held[:cut], held[cut].start)
            held = held[cut:]
    if held:
        yield _cue(held, float("inf"))


def _fits(words: Sequence[Word]) -> bool:
    seconds = words[-1].end + LINGER_SECONDS - words[0].start
    return seconds <= MOST_SECONDS and len(_wrap(words, LINE_CHARACTERS)) <= MOST_LINES


def _best_cut(words: Sequence[Word]) -> int:
    """At the longest pause after the first third; of equal ones, the last."""
    cuts = range(max(1, len(words) // 3), len(words))
    return max(cuts, key=lambda cut: (round(words[cut].start - words[cut - 1].end, 3), cut))


def _cue(words: Sequence[Word], next_start: float) -> Cue:
    start = words[0].start
    end = min(max(words[-1].end + LINGER_SECONDS, start + LEAST_SECONDS), next_start)
    lines = _wrap(words, LINE_CHARACTERS)
    for width in range(LINE_CHARACTERS - 1, max(len(word.text) for word in words), -1):
        narrower = _wrap(words, width)  # evens the lines out
        if len(narrower) > len(lines):
            break
        lines = narrower
    return Cue(start, end, lines)


def _wrap(words: Sequence[Word], width: int) -> list[str]:
    return textwrap.wrap(" ".join(word.text for word in words), width, break_on_hyphens=False)
