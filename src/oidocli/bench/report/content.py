"""What every form of a report says."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from oidocli.bench.comparison import Result
from oidocli.bench.intervals import FEWEST_UTTERANCES, Interval
from oidocli.bench.scoring import Alignment
from oidocli.bench.systems import System
from oidocli.corpus import Utterance
from oidocli.profile.figures import two_decimals


@dataclass(frozen=True)
class Mistake:
    set_name: str
    utterance: Utterance
    alignment: Alignment


@dataclass(frozen=True)
class Report:
    title: str
    kind: str  # what its sets are: "split", "manifest" or "condition"
    normalisation: str
    systems: Sequence[System]
    results: Sequence[Result]  # by set, then by system
    notes: Sequence[str] = ()
    paper: Callable[[Result], float | None] | None = None

    def of(self, system: System) -> list[Result]:
        """Without means, so that each clip counts once."""
        return [one for one in self.results if one.system is system and one.repeats == 1]

    def table(self) -> list[dict[str, str]]:
        """Rows of cells, by their column's title."""
        rows = []
        for result in self.results:
            row, score = {self.kind: result.clip_set.name}, result.score
            if len(self.systems) > 1:
                row["system"] = result.system.name
            else:
                row["utterances"] = f"{score.utterances:,}"
            row |= {"errors": f"{score.errors:,}", "words": f"{score.words:,}"}
            row |= {"WER %": f"{score.wer:.2f}", "95 % interval": _span(result.interval, "")}
            if len(self.systems) > 1:
                row["difference"] = _difference(result)
            if self.paper:
                row["paper"] = two_decimals(self.paper(result))
            rows.append(row)
        return rows

    def footnotes(self) -> list[str]:
        notes = []
        if len(self.systems) > 1:
            notes.append(
                f"The difference is from {self.systems[0].name}, on the same clips. "
                "Where its interval spans 0, it may be chance."
            )
        if any(result.interval is None for result in self.results):
            notes.append(f"An interval needs {FEWEST_UTTERANCES} utterances.")
        if self.paper:
            notes.append("The paper's figures are of whole splits.")
        return [*notes, *self.notes, f"Normalisation: {self.normalisation}."]


def worst(results: Iterable[Result], count: int) -> list[Mistake]:
    """By errors. Each utterance comes once, in its worst condition."""
    found: dict[Utterance, Mistake] = {}
    for result in results:
        for clip, alignment in zip(result.clip_set.clips, result.alignments, strict=True):
            rival = found.get(clip.utterance)
            if alignment.errors > (rival.alignment.errors if rival else 0):
                found[clip.utterance] = Mistake(result.clip_set.name, clip.utterance, alignment)
    return heapq.nlargest(count, found.values(), key=lambda one: one.alignment.errors)


def _span(interval: Interval | None, sign: str) -> str:
    return f"{interval[0]:{sign}.2f} to {interval[1]:{sign}.2f}" if interval else "-"


def _difference(result: Result) -> str:
    if result.difference is None:
        return ""
    interval = result.difference_interval
    return f"{result.difference:+.2f}" + (f" ({_span(interval, '+')})" if interval else "")
