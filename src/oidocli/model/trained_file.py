"""`.oido`, the file that `oido train` writes: a NumPy archive of the float model.

`about` is JSON, in which each dataclass names its class and each array its member of the archive.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from oidocli.model import conformer
from oidocli.model.conformer import Conformer
from oidocli.model.locate import TRAINED
from oidocli.model.refusal import Refusal, check_pieces, damaged, explain_other_format, naming

VERSION = 1
MAX_BYTES = 1 << 30
SOURCE_KEYS = ("language", "credit", "licence", "terms")

_CLASSES = {name: kind for name, kind in vars(conformer).items() if is_dataclass(kind)}
_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError),
    *(AttributeError, LookupError, SyntaxError, TypeError, ValueError),
)
_LEAST_COMPACT = 4096  # values in a matrix that is worth storing in 8 bits


@dataclass(frozen=True)
class Trained:
    model: Conformer
    tokenizer: bytes | None  # a SentencePiece model; without one, each piece is a character
    # Its `language`, and the `credit`, `licence` and `terms` of the model that it started from.
    source: dict[str, str] = field(default_factory=dict)


def is_trained_file(path: Path) -> bool:
    return path.suffix.lower() == TRAINED


def write_trained(path: Path, trained: Trained, *, compact: bool = False) -> None:
    """`compact` rounds large matrices to 8 bits with a scale a row, for a quarter of the size."""
    arrays: dict[str, Any] = {}

    def store(array: Any) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    def describe(value: Any, may_round: bool) -> Any:
        if is_dataclass(value):
            may_round &= not isinstance(value, conformer.Features | conformer.FourBit)
            names = [field.name for field in fields(value) if field.init]
            parts = {name: describe(getattr(value, name), may_round) for name in names}
            return {"class": type(value).__name__, **parts}
        if isinstance(value, tuple):
            return [describe(item, may_round) for item in value]
        if not isinstance(value, np.ndarray):
            return value
        if may_round and value.ndim == 2 and value.size >= _LEAST_COMPACT:
            steps = np.abs(value).max(1, keepdims=True) / 127
            integers = np.rint(value / np.where(steps > 0, steps, 1)).astype(np.int8)
            return {"array": store(integers), "times": store(steps)}
        return {"array": store(value)}

    about = {
        "version": VERSION,
        "source": trained.source,
        "model": describe(trained.model, compact),
    }
    for name, data in {"about": json.dumps(about).encode(), "tokenizer": trained.tokenizer}.items():
        arrays[name] = np.frombuffer(data or b"", np.uint8)
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, **arrays)
    partial.replace(path)


def read_trained(path: Path) -> Trained:
    with _opened(path) as (arrays, about):
        model = _rebuild(about["model"], arrays)
        check_pieces(model.pieces)
        return Trained(model, arrays["tokenizer"].tobytes() or None, _source(about))


def read_source(path: Path) -> dict[str, str]:
    """Without reading the weights."""
    with _opened(path) as (_, about):
        return _source(about)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    with naming(path, "Give --model the file that `oido train` wrote."), path.open("rb") as file:
        try:
            arrays: Any
            with np.lib.npyio.NpzFile(file) as arrays:
                if sum(member.file_size for member in arrays.zip.infolist()) > MAX_BYTES:
                    problem = f"unpacks to more than {MAX_BYTES >> 30} GiB"
                    raise Refusal(problem, "Use a smaller model.")
                about = json.loads(arrays["about"].tobytes())
                if about["version"] != VERSION:
                    raise Refusal("was written by a later oido", "Upgrade oido.")
                yield arrays, about
        except _FAULTS as error:
            file.seek(0)
            start = file.read(512)
            other = None if start.startswith(b"PK") else explain_other_format(start)
            raise other or damaged("it is not a whole file from `oido train`") from error


def _source(about: Any) -> dict[str, str]:
    return {name: about["source"][name] for name in SOURCE_KEYS if name in about["source"]}


def _rebuild(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return tuple(_rebuild(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "class" in value:
        kind: Any = _CLASSES[value.pop("class")]
        return kind(**{name: _rebuild(part, arrays) for name, part in value.items()})
    array = arrays[value["array"]] * (arrays[value["times"]] if "times" in value else 1)
    if not np.isfinite(array).all():
        raise damaged("it holds infinity or NaN")
    return array if array.dtype == np.int8 else array.astype(np.float32)
