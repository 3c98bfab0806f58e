"""For other programs: a JSON object for each score, and a CSV row for each transcript."""

import csv
from dataclasses import asdict
from pathlib import Path

from oidocli import console
from oidocli.bench.comparison import Result
from oidocli.bench.intervals import Interval
from oidocli.bench.report.content import Mistake, Report, worst
from oidocli.errors import OidoError
from oidocli.output.table import plain_cell

ERROR_KINDS = ("substitutions", "deletions", "insertions")
_COLUMNS = ("set", "system", "file", "offset", "errors", "words", "said", "heard")
_ENCODING = "utf-8-sig"  # without the mark, Excel garbles accents


def print_records(report: Report, worst_count: int) -> None:
    for result in report.results:
        system, baseline = result.system, result.baseline
        console.result_json(
            {**result.clip_set.fields, "wer": round(result.score.wer, 4)}
            | asdict(result.score)
            | error_kinds(result)
            | {"interval": _rounded(result.interval), "baseline": baseline and baseline.system.name}
            | {"difference": result.difference and round(result.difference, 4)}
            | {"difference_interval": _rounded(result.difference_interval)}
            | ({"paper_wer": report.paper(result)} if report.paper else {})
            | {"profile": system.profile and system.name, "device": system.device}
            | {"system": system.name, "normalisation": report.normalisation}
            | {"worst": [_mistake(one) for one in worst([result], worst_count)]}
        )


def error_kinds(result: Result) -> dict[str, int]:
    return {kind: sum(getattr(one, kind) for one in result.alignments) for kind in ERROR_KINDS}


def check_csv_replaceable(path: Path) -> None:
    """A manifest ends in .csv too."""
    if path.exists():
        with path.open(encoding=_ENCODING, errors="replace") as file:
            if file.readline(100).strip() not in ("", ",".join(_COLUMNS)):
                raise OidoError(f"{path} exists, and is not a report.", "Give another name.")


def write_csv(report: Report, path: Path) -> None:
    with path.open("w", encoding=_ENCODING, errors="backslashreplace", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(_COLUMNS)
        for result in (one for one in report.results if one.repeats == 1):
            for clip, one in zip(result.clip_set.clips, result.alignments, strict=True):
                names = result.clip_set.name, result.system.name, clip.utterance.audio
                cells = (
                    *names,
                    clip.utterance.offset or 0,
                    one.errors,
                    one.words,
                    one.said,
                    one.heard,
                )
                rows.writerow(plain_cell(str(cell)) for cell in cells)


def _rounded(interval: Interval | None) -> list[float] | None:
    return [round(end, 4) for end in interval] if interval else None


def _mistake(mistake: Mistake) -> dict[str, object]:
    utterance, alignment = mistake.utterance, mistake.alignment
    return {
        "file": str(utterance.audio),
        "offset": utterance.offset,
        "errors": alignment.errors,
        "words": alignment.words,
        "alignment": [[run.said, run.heard] for run in alignment.runs],
    }
