"""`--format csv`: a row for each file."""

import csv
import sys
from collections.abc import Iterable

from oidocli import console
from oidocli.output import Writer
from oidocli.transcript import Transcript


class CsvWriter(Writer):
    def __init__(self) -> None:
        self._has_header = False

    def write(self, file: str, results: Iterable[Transcript]) -> None:
        whole = Transcript.join(results)
        row = {"file": file, "text": whole.text}
        if command := whole.command:
            row |= {"command": command.text or "", "command_score": f"{command.score:.3f}"}
        rows = csv.writer(sys.stdout, lineterminator="\n")
        if not self._has_header:
            rows.writerow(row)
            self._has_header = True
        rows.writerow(map(plain_cell, row.values()))
        sys.stdout.flush()


def plain_cell(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = console.one_line(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
