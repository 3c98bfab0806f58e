"""What a bench has each system hear."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

from oidocli.audio import Samples
from oidocli.corpus import Utterance

T = TypeVar("T")


@dataclass(frozen=True)
class Clip:
    utterance: Utterance
    file: Path  # with `offset`, what another system's transcript of it is found by
    offset: float
    samples: Callable[[], Samples]

    @classmethod
    def of(cls, utterance: Utterance) -> Self:
        return cls(utterance, utterance.audio, utterance.offset or 0, utterance.samples)


@dataclass(frozen=True)
class ClipSet:
    """Clips that get one score: a split, a manifest or a noise condition."""

    name: str
    clips: Sequence[Clip]
    fields: Mapping[str, object] = field(default_factory=dict)  # for its JSON records


def evenly_spaced(items: Sequence[T], limit: int | None) -> list[T]:
    """So that a limit spans the speakers."""
    count = min(limit or len(items), len(items))
    return [items[index * len(items) // count] for index in range(count)]
