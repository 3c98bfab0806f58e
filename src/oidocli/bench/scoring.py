"""Word errors: of one utterance, aligned, and of a set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import jiwer

from oidocli.corpus.text import normalise
from oidocli.errors import OidoError

Normaliser = Callable[[str], str]


@dataclass(frozen=True, slots=True)
class Run:
    """Words that were all heard rightly, or all wrongly."""

    said: str
    heard: str

    @property
    def is_error(self) -> bool:
        return self.said != self.heard


@dataclass(frozen=True, slots=True)
class Alignment:
    runs: tuple[Run, ...]
    words: int  # in the reference
    substitutions: int
    deletions: int
    insertions: int

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def said(self) -> str:
        return " ".join(run.said for run in self.runs if run.said)

    @property
    def heard(self) -> str:
        return " ".join(run.heard for run in self.runs if run.heard)


@dataclass(frozen=True)
class Score:
    errors: int  # substitutions, deletions and insertions
    words: int  # in the references
    utterances: int

    @classmethod
    def of(cls, alignments: Sequence[Alignment]) -> Self:
        errors, words = sum(one.errors for one in alignments), sum(one.words for one in alignments)
        return cls(errors, words, len(alignments))

    @property
    def wer(self) -> float:
        """Per cent, of the whole set: not a mean over utterances."""
        return 100 * self.errors / self.words


def align(reference: str, hypothesis: str) -> Alignment:
    """Of two normalised texts."""
    found = jiwer.process_words([reference], [hypothesis])
    [said], [heard], [chunks] = found.references, found.hypotheses, found.alignments
    runs = []
    for _, group in groupby(chunks, lambda chunk: chunk.type == "equal"):
        first, last = (alike := list(group))[0], alike[-1]
        runs.append(
            Run(
                " ".join(said[first.ref_start_idx : last.ref_end_idx]),
                " ".join(heard[first.hyp_start_idx : last.hyp_end_idx]),
            )
        )
    return Alignment(tuple(runs), len(said), found.substitutions, found.deletions, found.insertions)


def score(references: Sequence[str], hypotheses: Sequence[str]) -> Score:
    said = [normalise(text) for text in references]
    require_words(said)
    return Score.of([align(*pair) for pair in zip(said, map(normalise, hypotheses), strict=True)])


def require_words(references: Sequence[str]) -> None:
    if not any(references):
        raise OidoError("The reference texts hold no words.", "Check the data set's transcripts.")


def normaliser(name: str) -> Normaliser:
    """`english` is Whisper's: it also unifies numbers, titles, contractions and spellings."""
    if name == "plain":
        return normalise
    try:
        from whisper_normalizer.english import EnglishTextNormalizer
    except ImportError as error:
        advice = "Run `pip install whisper-normalizer`, or install oido with its `english` extra."
        raise OidoError("The English normalisation is not installed.", advice) from error
    english = EnglishTextNormalizer()
    return lambda text: " ".join(english(text.replace("\u2019", "'")).split())  # it knows only '
