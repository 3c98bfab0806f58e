"""Results on standard output; notes and progress on standard error. Users' text stays text."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from oidocli.errors import OidoError

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_showing: list["Progress"] = []  # at most one: two would draw over each other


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
    """A bar, on a terminal only, under any that is showing. Yields a function that advances it."""
    if not shows_progress():
        yield lambda _amount: None
        return
    with ExitStack() as stack:
        if not _showing:
            _showing.append(stack.enter_context(_new_bars()))
            stack.callback(_showing.clear)
        [bars] = _showing
        task = bars.add_task(printable(title), total=total)
        stack.callback(bars.remove_task, task)
        yield lambda amount: bars.advance(task, amount)


def _new_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # else results would leave the user's pipe
    )


def megabytes(size: int) -> str:
    return f"{size / 1e6:.2f} MB"


def kibibytes(size: int) -> str:
    return f"{-(-size // 1024):,} KiB"
