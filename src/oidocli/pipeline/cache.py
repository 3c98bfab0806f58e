"""Keeps each step's output under a hash of its inputs and of the code that made it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from oidocli.paths import cache_dir

KEPT_ENTRIES = 8  # a step; the least recently used go first
_SEAL = "seal"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def tree_hash(root: Path, patterns: Iterable[str]) -> str:
    """Of the names and contents of the files that match, wherever `root` is."""
    paths = {path for pattern in patterns for path in root.glob(pattern) if path.is_file()}
    return key(sorted((path.relative_to(root).as_posix(), file_hash(path)) for path in paths))


def key(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


@contextmanager
def cached(step: str, key: str, make: Callable[[Path], None]) -> Iterator[Path]:
    """Yields the folder that `make` filled, now or earlier. No other process can drop it meanwhile.

    An entry counts only if its seal, written last, matches its files, so one that was interrupted
    or damaged is made again.
    """
    entries = cache_dir() / "steps" / step
    entries.mkdir(parents=True, exist_ok=True)
    entry = entries / key[:24]
    seal, output = entry / _SEAL, entry / "output"
    with FileLock(entries.with_suffix(".lock")):
        if not seal.is_file() or seal.read_bytes() != tree_hash(output, ["**/*"]).encode():
            shutil.rmtree(entry, ignore_errors=True)
            output.mkdir(parents=True)
            try:
                make(output)
            except BaseException:
                shutil.rmtree(entry, ignore_errors=True)
                raise
            seal.write_bytes(tree_hash(output, ["**/*"]).encode())
        entry.touch()
        for stale in sorted(entries.iterdir(), key=lambda old: -old.stat().st_mtime)[KEPT_ENTRIES:]:
            shutil.rmtree(stale, ignore_errors=True)
        yield output
