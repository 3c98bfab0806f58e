"""Plain text: a line for each file, which grows while the audio arrives."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from oidocli import console
from oidocli.output import Writer
from oidocli.transcript import Transcript

# What has settled since the last update, with the space before it; and the rest, which may change.
Update = tuple[str, str]


@dataclass(frozen=True)
class TextWriter(Writer):
    names_files: bool

    def write(self, file: str, results: Iterable[Transcript]) -> None:
        show = _redraw if sys.stdout.isatty() else _append
        show(_updates(f"{console.one_line(file)}: " if self.names_files else "", results))

    def progress(self, total: int | None) -> AbstractContextManager[Callable[[int], None]]:
        """A bar would erase an unfinished line that reaches the terminal, even through a pipe."""
        if console.shows_progress() and os.path.isfile(sys.stdout.fileno()):  # noqa: PTH113
            return super().progress(total)
        return nullcontext(lambda _amount: None)


def settled_text(result: Transcript) -> str:
    parts = [result.text]
    if command := result.command:
        parts.append(f"=> {command.text or '(no match)'} [{command.score:.2f}]")
    return " ".join(filter(None, parts))


def _updates(label: str, results: Iterable[Transcript]) -> Iterator[Update]:
    space = ""
    for result in results:
        if settled := settled_text(result):
            settled, space = space + settled, " "
        partial = result.partial and space + result.partial
        yield console.printable(label + settled), console.printable(partial)
        label = ""


def _append(updates: Iterable[Update]) -> None:
    started = False
    try:
        for settled, _ in updates:
            started = True
            print(settled, end="", flush=True)
    finally:
        if started:
            print(flush=True)


def _redraw(updates: Iterable[Update]) -> None:
    """Full rows are printed for good, so only the last row and the unsettled words are redrawn."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    terminal = Console()
    row: str | None = None
    waiting = Text("...", "dim")
    try:
        with Live(waiting, console=terminal, auto_refresh=False, transient=True) as live:
            live.refresh()
            for settled, partial in updates:
                *full, last = Text(row or "").wrap(terminal, terminal.width)
                row = last.plain + settled
                if full:
                    terminal.print(*full, sep="\n")
                live.update(Text.assemble(row, (partial, "dim")), refresh=True)
    finally:
        if row is not None:
            print(row, flush=True)
