"""Parts of the float model in a NumPy archive.

Its member `about` is JSON, in which each dataclass names its class and each array its member.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from oidocli.model import conformer
from oidocli.model.refusal import Refusal, damaged, explain_other_format, naming

VERSION = 1
MAX_BYTES = 1 << 30

_CLASSES = {name: kind for name, kind in vars(conformer).items() if is_dataclass(kind)}
_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError),
    *(AttributeError, LookupError, SyntaxError, TypeError, ValueError),
)
_LEAST_COMPACT = 4096  # values in a matrix that is worth storing in 8 bits


def write_archive(
    path: Path, about: dict[str, Any], files: dict[str, bytes], *, compact: bool
) -> None:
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

    described = {"version": VERSION} | {name: describe(about[name], compact) for name in about}
    for name, data in {"about": json.dumps(described).encode(), **files}.items():
        arrays[name] = np.frombuffer(data, np.uint8)
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, **arrays)
    partial.replace(path)


@contextmanager
def opened(path: Path, command: str, given_to: str) -> Iterator[tuple[Any, Any]]:
    """The members, and `about`. What goes wrong while it is open is the file's fault.

    Messages name the `command` that writes such files, and the option or key that takes them.
    """
    advice = f"Give {given_to} the file that `{command}` wrote."
    with naming(path, advice), path.open("rb") as file:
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
            problem = f"is damaged: it is not a whole file from `{command}`"
            raise other or Refusal(problem, advice) from error


def rebuild(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return tuple(rebuild(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "class" in value:
        kind: Any = _CLASSES[value.pop("class")]
        return kind(**{name: rebuild(part, arrays) for name, part in value.items()})
    array = arrays[value["array"]] * (arrays[value["times"]] if "times" in value else 1)
    if not np.isfinite(array).all():
        raise damaged("it holds infinity or NaN")
    return array if array.dtype == np.int8 else array.astype(np.float32)
