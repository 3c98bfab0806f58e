"""A bench's results: in the terminal, as JSON, as a page with plots, and as CSV."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oidocli import console
from oidocli.bench.report.content import Report
from oidocli.bench.report.records import check_csv_replaceable, print_records, write_csv
from oidocli.bench.report.terminal import print_report
from oidocli.errors import OidoError

__all__ = ["Outputs", "Report", "publish"]

_WORST_PRINTED = 3
_WORST_ON_A_PAGE = 20


@dataclass(frozen=True)
class Outputs:
    as_json: bool = False
    worst: int | None = None
    files: Sequence[Path] = ()

    def __post_init__(self) -> None:
        """Before the run, which may take hours."""
        for path in self.files:
            if path.suffix.lower() not in (".html", ".csv"):
                raise OidoError(f"{path} is no kind of report.", "End its name in .html or .csv.")
            if not path.parent.is_dir():
                raise OidoError(f"There is no folder {path.parent}.", "Make it, or name another.")
            if path.suffix.lower() == ".csv":
                check_csv_replaceable(path)

    @property
    def asked(self) -> bool:
        return self.as_json or bool(self.files)


def publish(report: Report, outputs: Outputs) -> None:
    show = print_records if outputs.as_json else print_report
    show(report, _WORST_PRINTED if outputs.worst is None else outputs.worst)
    for path in outputs.files:
        with console.progress(f"Writing {path}"):
            if path.suffix.lower() == ".csv":
                write_csv(report, path)
            else:
                from oidocli.bench.report.page import write_page  # Matplotlib is slow to import

                write_page(
                    report, _WORST_ON_A_PAGE if outputs.worst is None else outputs.worst, path
                )
        console.note(f"Wrote {path}.")
