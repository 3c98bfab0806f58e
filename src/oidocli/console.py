"""Results on standard output; notes and progress on standard error. Users' text stays text."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from oidocli.errors import OidoError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spells out the characters that a terminal would obey, except tabs and new lines."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def one_line(text: str) -> str:
    """For a file's name, which must not pass for the start of another file's line."""
    return printable(text).replace("\n", "\\x0a")


def results_in_utf8() -> None:
    """For formats that other programs read, whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def result(text: str) -> None:
    print(printable(text), flush=True)


def result_json(record: Mapping[str, object]) -> None:
    print(json.dumps(record), flush=True)


def result_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, align: str = "") -> None:
    """`align` has an `l` or an `r` for each column. By default only the first is on the left."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title, side in zip(header, align or "l".ljust(len(header), "r"), strict=True):
        table.add_column(Text(title), justify="left" if side == "l" else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def error(fault: OidoError) -> None:
    note(f"Error: {fault.problem}\n{fault.next_step}")


def shows_progress() -> bool:
    return sys.stderr.isatty()


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A bar, on a terminal only. Yields a function that advances it."""
    if not shows_progress():
        yield lambda _amount: None
        return

    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn() if total else TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # else results would leave the user's pipe
    ) as bar:
        task = bar.add_task(printable(title), total=total)
        yield lambda amount: bar.advance(task, amount)


def megabytes(size: int) -> str:
    return f"{size / 1e6:.2f} MB"


def kibibytes(size: int) -> str:
    return f"{-(-size // 1024):,} KiB"
