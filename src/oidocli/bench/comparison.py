"""Has every system hear every clip, and scores what they wrote."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

from oidocli import console
from oidocli.audio import Samples
from oidocli.bench.clips import Clip, ClipSet
from oidocli.bench.intervals import Interval, interval, wer_interval
from oidocli.bench.journal import Journal
from oidocli.bench.scoring import Alignment, Normaliser, Score, align, require_words
from oidocli.bench.systems import System
from oidocli.bench.transcripts import Transcripts
from oidocli.corpus.manifest import Faults
from oidocli.errors import OidoError


@dataclass(frozen=True)
class Result:
    """One system on one set of clips."""

    system: System
    clip_set: ClipSet
    alignments: Sequence[Alignment]  # one a clip
    baseline: Self | None = None  # the first system on the same clips
    repeats: int = 1  # over 1 in a mean of conditions, which each hold the same utterances

    @classmethod
    def mean(cls, clip_set: ClipSet, parts: Sequence[Self]) -> Self:
        baselines = [part.baseline for part in parts if part.baseline]
        baseline = cls.mean(clip_set, baselines) if baselines else None
        alignments = [one for part in parts for one in part.alignments]
        return cls(parts[0].system, clip_set, alignments, baseline, len(parts))

    @cached_property
    def score(self) -> Score:
        return Score.of(self.alignments)

    @cached_property
    def interval(self) -> Interval | None:
        return wer_interval(
            self._by_utterance([one.errors for one in self.alignments]), self._words
        )

    @property
    def difference(self) -> float | None:
        return self.score.wer - self.baseline.score.wer if self.baseline else None

    @cached_property
    def difference_interval(self) -> Interval | None:
        if not self.baseline:
            return None
        pairs = zip(self.alignments, self.baseline.alignments, strict=True)
        return interval(self._by_utterance([a.errors - b.errors for a, b in pairs]), self._words)

    @property
    def _words(self) -> list[int]:
        return self._by_utterance([one.words for one in self.alignments])

    def _by_utterance(self, counts: list[int]) -> list[int]:
        """One utterance in many conditions is still one piece of evidence."""
        utterances = len(counts) // self.repeats
        return [sum(counts[index::utterances]) for index in range(utterances)]


def compare(
    systems: Sequence[System], sets: Sequence[ClipSet], normalise: Normaliser
) -> list[Result]:
    """By set, then by system. What can be checked without listening is checked first."""
    references = [[normalise(clip.utterance.text) for clip in one.clips] for one in sets]
    for said in references:
        require_words(said)
    clips = [clip for one in sets for clip in one.clips]
    journals = {one.name: one.source for one in systems if isinstance(one.source, Journal)}
    texts = {
        one.name: one.source.texts(clips) for one in systems if isinstance(one.source, Transcripts)
    }
    if journals:
        threads = min(one.parallel_clips for one in systems if one.name in journals)
        heard = _transcribe(list(journals.values()), clips, threads)
        texts |= {name: [row[index] for row in heard] for index, name in enumerate(journals)}
        if reused := sum(journal.reused for journal in journals.values()):
            console.note(
                f"Took {reused:,} transcripts from an earlier run; --fresh makes them anew."
            )

    results: list[Result] = []
    remaining = {name: map(normalise, heard) for name, heard in texts.items()}
    with console.progress("Scoring", len(sets) * len(systems)) as advance:
        for clip_set, said in zip(sets, references, strict=True):
            first = None
            for system in systems:
                alignments = [align(one, next(remaining[system.name])) for one in said]
                results.append(Result(system, clip_set, alignments, first))
                first = first or results[-1]
                advance(1)
    return results


def _transcribe(
    journals: Sequence[Journal], clips: Sequence[Clip], threads: int
) -> list[list[str]]:
    """By clip, then by journal. Unreadable clips stop no others, and are reported at the end."""
    texts: list[list[str]] = [[] for _ in clips]
    faults, advice = Faults(), ""
    # All that is cut or mixed from one recording is heard together, so that it is decoded once.
    order = sorted(range(len(clips)), key=lambda index: clips[index].utterance.audio)
    unreadable = set()
    pool = ThreadPoolExecutor(threads)
    try:
        with console.progress("Transcribing", len(clips)) as advance:
            outcomes = pool.map(partial(_hear, journals), (clips[i].samples for i in order))
            for index, outcome in zip(order, outcomes, strict=True):
                if not isinstance(outcome, OidoError):
                    texts[index] = outcome
                elif (utterance := clips[index].utterance) not in unreadable:
                    unreadable.add(utterance)
                    faults.add(
                        utterance.place, outcome.problem.removeprefix(f"{utterance.place}: ")
                    )
                    advice = outcome.next_step
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    faults.check("The corpus", f"{advice} The other clips' transcripts are kept for the next run.")
    return texts


def _hear(journals: Sequence[Journal], read: Callable[[], Samples]) -> list[str] | OidoError:
    try:
        samples = read()
    except OidoError as fault:
        return fault
    return [journal.text(samples) for journal in journals]
