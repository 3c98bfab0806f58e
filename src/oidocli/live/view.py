"""A line or a JSON object for each utterance; and on a terminal, a meter and the words so far."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from oidocli import console
from oidocli.board.live import Heard, Level
from oidocli.output.records import final_record, partial_record
from oidocli.output.text import settled_text
from oidocli.transcript import Transcript

METER_CELLS = 20
METER_FLOOR_DBFS = -80.0


@dataclass
class View:
    profile: str
    device: str
    as_json: bool
    partial: bool
    _stretches: list[Heard] = field(default_factory=list)  # of the utterance in progress

    @property
    def unfinished(self) -> str:
        results = [heard.transcript for heard in self._stretches]
        parts = [result.text for result in results] + [result.partial for result in results[-1:]]
        return " ".join(filter(None, parts))

    def add(self, heard: Heard) -> None:
        if self._stretches and self._stretches[0].start != heard.start:
            self.finish()
        before = self.unfinished
        self._stretches.append(heard)
        if self.partial and (heard.transcript.text or self.unfinished != before):
            self._print_json(partial_record(heard.transcript))
        if heard.last:
            self.finish()

    def finish(self) -> None:
        """Prints the settled words, if there are any."""
        stretches, self._stretches = self._stretches, []
        if not any(heard.transcript.text for heard in stretches):
            return
        whole = Transcript.join(heard.transcript for heard in stretches)
        if self.as_json:
            times = {"start": stretches[0].start, "end": stretches[-1].end}
            self._print_json(final_record(whole) | times)
        else:
            console.result(settled_text(whole))

    def _print_json(self, record: dict[str, object]) -> None:
        console.result_json(record | {"profile": self.profile, "device": self.device})


def meter(level: Level) -> str:
    dbfs = max(level.dbfs, METER_FLOOR_DBFS)
    cells = round(METER_CELLS * (1 - dbfs / METER_FLOOR_DBFS))
    clips = "clips" if level.peak_dbfs > -0.01 else ""
    return f"[{'#' * cells:{METER_CELLS}}] {dbfs:3.0f} dB {clips:5} "


@contextmanager
def status_line() -> Iterator[Callable[[Level, str], None]]:
    """On standard error, on a terminal only. Yields a function that redraws it."""
    if not console.shows_progress():
        yield lambda _level, _words: None
        return

    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    terminal = Console(stderr=True, soft_wrap=True)
    with Live(
        console=terminal, refresh_per_second=10, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as live:

        def show(level: Level, words: str) -> None:
            room = max(terminal.width - len(bar := meter(level)) - 1, 1)
            live.update(Text.assemble(bar, (console.printable(words)[-room:], "dim")))

        yield show
