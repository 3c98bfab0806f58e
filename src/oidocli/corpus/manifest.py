"""Lists of recordings and their text: JSON Lines, and tables as spreadsheets save them."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, product
from pathlib import Path

from oidocli import console
from oidocli.errors import OidoError, unreadable

# Column names. Of several for the audio, the first counts.
AUDIO = (
    *("audio_filepath", "audio_path", "audio_file", "wav_filename", "file_path", "filepath"),
    *("path", "file_name", "filename", "file", "audio", "wav"),
)
TEXT = ("text", "sentence", "transcript", "transcription")
HEARD = ("pred_text", "prediction", "hypothesis", "heard")  # a recogniser's, beside the reference

_STARTS = ("offset", "start", "start_time")
_ENDS = ("end", "end_time")

_DELIMITERS = "\t,;|"
_LINES_ABOVE_HEADER = 20
_FAULTS_SHOWN = 20
_LONGEST_SECONDS = 1e7
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

Fields = Mapping[str, object]


class BadRow(Exception):
    """Says what is wrong, as the rest of a sentence that starts with the row's place."""


@dataclass(frozen=True)
class Row:
    place: str
    audio: str
    text: str
    offset: float | None
    duration: float | None


class Faults:
    """Collects bad rows, so that the user learns of them all at once."""

    def __init__(self, *, only_note: bool = False) -> None:
        self._only_note = only_note
        self._shown: list[str] = []
        self._count = 0

    def add(self, place: str, problem: object) -> None:
        self._count += 1
        if self._count <= _FAULTS_SHOWN:
            self._shown.append(f"{place}: {problem}")

    def check(self, whole: Path | str, next_step: str) -> None:
        if not self._count:
            return
        rest = self._count - len(self._shown)
        lines = [*self._shown, f"and {rest:,} more."] if rest else self._shown
        title = [f"{whole} has {self._count:,} faults:"] if self._count > 1 else []
        report = "\n  ".join([*title, *lines])
        if not self._only_note:
            raise OidoError(report, next_step)
        console.note(f"Skipping bad rows. {report}")


def read_rows(path: Path, faults: Faults, *, heard: bool = False) -> Iterator[Row]:
    """The good rows. With `heard`, a recogniser's column is preferred to the reference's."""
    for number, parse in _records(path, (*TEXT, *HEARD) if heard else TEXT):
        place = f"{path.name}, line {number}"
        try:
            yield _row(place, parse(), heard)
        except BadRow as fault:
            faults.add(place, fault)


def read_lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from (line.lstrip("\N{BYTE ORDER MARK}") for line in file)  # of joined files
    except UnicodeDecodeError as error:
        advice = "Save it as UTF-8: in a spreadsheet, as CSV UTF-8."
        raise OidoError(f"{path} is not UTF-8 text.", advice) from error
    except OSError as error:
        raise unreadable(path, error) from error


def _records(path: Path, texts: Sequence[str]) -> Iterator[tuple[int, Callable[[], Fields]]]:
    """Each row's line number, and a function that gives its fields or raises BadRow."""
    lines = read_lines(path)
    top = list(islice(lines, _LINES_ABOVE_HEADER))
    start = "".join(top).lstrip()
    if re.match(r"\[\s*{|{\s*\n", start):
        raise OidoError(f"{path} is JSON, not JSON Lines.", "Write one whole object a line.")
    if re.search(r"^\s*{\s*[\"']", start, re.MULTILINE):
        numbered = enumerate(chain(top, lines), 1)
        yield from ((n, partial(_json_fields, line)) for n, line in numbered if line.strip())
        return
    above, delimiter, header = _find_header(path, top, texts)
    for number, cells in _split(chain(top[above + 1 :], lines), delimiter):
        if isinstance(cells, csv.Error) or (any(cells) and _header(cells) != header):
            yield above + 1 + number, partial(_table_fields, header, cells, delimiter)


def _find_header(path: Path, top: list[str], texts: Sequence[str]) -> tuple[int, str, list[str]]:
    for (index, line), delimiter in product(enumerate(top), _DELIMITERS):
        for _, cells in _split([line], delimiter):
            header = [] if isinstance(cells, csv.Error) else _header(cells)
            if set(header) & set(AUDIO) and set(header) & set(texts):
                if twice := [name for name in (*AUDIO, *texts) if header.count(name) > 1]:
                    raise OidoError(f"{path} has two `{twice[0]}` columns.", "Rename one of them.")
                return index, delimiter, header
    raise OidoError(
        f"{path} has no header that names an audio column and a text column.",
        "Start it with the line `path,text`, or give JSON Lines with `audio_filepath` and `text`.",
    )


def _split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Rows of stripped cells, each with the number of its first line."""
    if delimiter == "\t":  # Common Voice quotes nothing, and its sentences open quotes at will
        for number, line in enumerate(lines, 1):
            yield number, [_unquoted(cell.strip()) for cell in line.split("\t")]
        return
    stripped = (line.rstrip() + "\n" for line in lines)
    reader = csv.reader(stripped, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        number = reader.line_num + 1
        try:
            yield number, [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            yield number, error
        except StopIteration:
            return


def _unquoted(cell: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED.fullmatch(cell)) else cell


def _header(cells: Iterable[str]) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _json_fields(line: str) -> Fields:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise BadRow("this is not one whole JSON object.")
    return dict(zip(_header(fields), fields.values(), strict=False))


def _table_fields(header: list[str], cells: list[str] | csv.Error, delimiter: str) -> Fields:
    if isinstance(cells, csv.Error):
        raise BadRow('its quotes do not pair up; a " inside a quoted cell is written "".')
    if any(cells[len(header) :]):
        raise BadRow(f"it has more cells than the header; quote text that holds a {delimiter!r}.")
    fields = dict(zip(header, cells, strict=False))
    for name in fields.keys() & (*_STARTS, *_ENDS, "duration"):
        # A decimal comma, unless it may as well separate thousands.
        if delimiter == ";" or not re.fullmatch(r"[1-9]\d{0,2},\d{3}", fields[name]):
            fields[name] = fields[name].replace(",", ".")
    return fields


def _row(place: str, fields: Fields, heard: bool) -> Row:
    audio = next((fields[name] for name in AUDIO if name in fields), None)
    if not audio or not isinstance(audio, str):
        raise BadRow("it names no audio file.")
    names = [name for name in HEARD if heard and name in fields]
    names = names or [name for name in TEXT if name in fields]
    if len(names) > 1:
        raise BadRow(f"it has both `{names[0]}` and `{names[1]}`; keep the one that counts.")
    if not names or not isinstance(text := fields[names[0]], str):
        raise BadRow("it has no text.")
    offset, duration = _seconds(fields, _STARTS), _seconds(fields, ["duration"])
    if (end := _seconds(fields, _ENDS)) is not None:
        offset = offset or 0.0
        if (duration := end - offset) <= 0:
            raise BadRow("it does not end after its start.")
    return Row(place, audio.strip(), text, offset, duration)


def _seconds(fields: Fields, names: Sequence[str]) -> float | None:
    for name in names:
        if (value := fields.get(name)) not in (None, ""):
            with suppress(ValueError):
                if 0 <= (seconds := float(str(value))) < _LONGEST_SECONDS:
                    return seconds
            raise BadRow(f"its {name}, {value}, is not a number of seconds such as 1.5.")
    return None
