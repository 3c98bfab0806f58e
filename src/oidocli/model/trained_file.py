"""`.oido`, the file that `oido train model` writes: the float model and its tokenizer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oidocli.model.archive import opened, rebuild, write_archive
from oidocli.model.conformer import Conformer
from oidocli.model.locate import TRAINED
from oidocli.model.refusal import check_pieces

SOURCE_KEYS = ("language", "credit", "licence", "terms")


@dataclass(frozen=True)
class Trained:
    model: Conformer
    tokenizer: bytes | None  # a SentencePiece model; without one, each piece is a character
    # Its `language`, and the `credit`, `licence` and `terms` of the model that it started from.
    source: dict[str, str] = field(default_factory=dict)


def is_trained_file(path: Path) -> bool:
    return path.suffix.lower() == TRAINED


def write_trained(path: Path, trained: Trained, *, compact: bool = False) -> None:
    about = {"source": trained.source, "model": trained.model}
    write_archive(path, about, {"tokenizer": trained.tokenizer or b""}, compact=compact)


def read_trained(path: Path) -> Trained:
    with opened(path, "oido train", "--model") as (arrays, about):
        model = rebuild(about["model"], arrays)
        check_pieces(model.pieces)
        return Trained(model, arrays["tokenizer"].tobytes() or None, _source(about))


def read_source(path: Path) -> dict[str, str]:
    """Without reading the weights."""
    with opened(path, "oido train", "--model") as (_, about):
        return _source(about)


def _source(about: Any) -> dict[str, str]:
    return {name: about["source"][name] for name in SOURCE_KEYS if name in about["source"]}
