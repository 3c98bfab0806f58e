"""Where a run writes: its result, and a folder beside that for all that is unfinished."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from oidocli.errors import OidoError
from oidocli.train.trainer import is_first_process


def check_output(output: Path, what: str, suffix: str) -> None:
    if output.suffix.lower() != suffix or output.is_dir() or not output.parent.is_dir():
        raise OidoError(
            f"Cannot write {what} to {output}.",
            f"Give --output a name that ends in {suffix}, in a folder that exists.",
        )
    refuse_existing(output)


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise OidoError(f"{path} exists already.", "Give --output another name, or delete it.")


@contextmanager
def work_folder(output: Path) -> Iterator[Path]:
    work = output.with_name(f"{output.name}.work")
    work.mkdir(exist_ok=True)
    lock = FileLock(work / "run.lock")
    try:
        if is_first_process():
            lock.acquire(blocking=False)
    except Timeout as error:
        advice = "Wait for it, stop it, or give --output another name."
        raise OidoError(f"Another run is training {output}.", advice) from error
    try:
        yield work
    finally:
        lock.release()
