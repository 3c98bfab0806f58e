"""Text files of phrases -> the lists of phrases_format.h."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from oidocli import console
from oidocli.errors import OidoError, unreadable
from oidocli.native.engine import ffi, lib
from oidocli.words.decoys import decoys
from oidocli.words.settings import DEFAULT_STRENGTH, DEFAULT_THRESHOLD, WordSettings
from oidocli.words.spelling import Speller, UnspellableError

# Each kind has half of the room, so that either list can be replaced whatever the other holds.
LIST_BYTES: int = lib.OIDO_WORDS_BYTES // lib.OIDO_PHRASE_KINDS
MOST_FILE_BYTES = 1 << 20

_LIST_MARKER = re.compile(r"^(?:\d+[.)]|[*-])\s+")


@dataclass(frozen=True)
class _Line:
    where: str
    text: str


def compile_words(settings: WordSettings, speller: Speller) -> bytes:
    """The lists that `settings` names, back to back; empty if it names none."""
    lists = b""
    if path := settings.hotwords:
        entries = (
            (spelling, "")
            for line in _read_lines(path)
            for part in re.split(r"[,;\t](?!\d)", line.text)
            for spelling in _spell(speller, _Line(line.where, part))
        )
        strength = settings.hotword_strength
        strength = DEFAULT_STRENGTH if strength is None else strength
        lists += _encode(path, lib.OIDO_HOT_WORDS, entries, strength)
    if path := settings.commands:
        lists += _compile_commands(path, settings, speller)
    return lists


def command_lines(lists: bytes) -> list[str]:
    """The lines that the engine can report, from what `compile_words` gives."""
    while lists:
        header = ffi.from_buffer("oido_phrases *", lists)
        if header.kind == lib.OIDO_COMMANDS:
            table = lists[ffi.sizeof("oido_phrases") :][: header.count * ffi.sizeof("oido_phrase")]
            starts = [phrase.line for phrase in ffi.from_buffer("oido_phrase[]", table)]
            lines = (lists[start : lists.index(0, start)].decode() for start in starts)
            return [line for line in lines if line]
        lists = lists[header.bytes :]
    return []


def _compile_commands(path: Path, settings: WordSettings, speller: Speller) -> bytes:
    leads = _spell(speller, _Line("The leading phrase", settings.leading_phrase or "")) or [""]
    commands: list[str] = []  # filled as the entries are read, which is before the decoys are

    def entries() -> Iterator[tuple[str, str]]:
        for line in _read_lines(path):
            for spelling in _spell(speller, _one_cell(line)):
                commands.append(spelling)
                yield from ((_within_limit(lead + spelling, line), line.text) for lead in leads)

    threshold = settings.command_threshold
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    return _encode(path, lib.OIDO_COMMANDS, entries(), threshold, decoys(leads, commands, speller))


def _read_lines(path: Path) -> Iterator[_Line]:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_FILE_BYTES + 1)
        if len(data) > MOST_FILE_BYTES:
            raise _too_long(path)
        text = data.decode("utf-8-sig")
        if "\0" in text:
            raise UnicodeError
    except OSError as error:
        raise unreadable(path, error, "Give a text file with one phrase a line.") from error
    except UnicodeError as error:
        raise OidoError(f"{path} is not UTF-8 text.", "Save it as plain text in UTF-8.") from error
    seen = {""}
    for number, line in enumerate(text.splitlines(), 1):
        stripped = line.strip().strip(",;\t ")  # a spreadsheet's empty cells
        if stripped not in seen and not stripped.startswith("#"):
            seen.add(stripped)
            yield _Line(f"{path}, line {number}", stripped)


def _one_cell(line: _Line) -> _Line:
    if re.search(r"[;\t]", _LIST_MARKER.sub("", line.text)):
        raise OidoError(
            f"{line.where}: a semicolon or a tab divides this line.",
            "Put one command on each line, with no other columns.",
        )
    return line


def _spell(speller: Speller, line: _Line) -> list[str]:
    _within_limit(line.text, line)
    try:
        spellings = speller.spellings(_LIST_MARKER.sub("", line.text))
    except UnspellableError as error:
        raise OidoError(
            f"{line.where}: the model cannot spell `{console.printable(str(error))}`.",
            "Write it in letters, as it is said.",
        ) from error
    return [_within_limit(spelling, line) for spelling in spellings]


def _within_limit(text: str, line: _Line) -> str:
    if len(text.encode(errors="replace")) > lib.OIDO_MAX_PHRASE_BYTES:
        raise OidoError(
            f"{line.where}: this phrase is over {lib.OIDO_MAX_PHRASE_BYTES} bytes long.",
            "Put one phrase on each line.",
        )
    return text


def _encode(
    path: Path,
    kind: int,
    entries: Iterable[tuple[str, str]],
    setting: float,
    spare: Iterable[str] = (),
) -> bytes:
    """Takes (spelling, line) pairs. Of lines that sound the same, the first one counts. The `spare`
    spellings have no line, and go in for as long as there is room."""
    lines: dict[bytes, bytes] = {}
    for spelling, line in entries:
        lines.setdefault(spelling.encode(), line.encode())
        if len(lines) * ffi.sizeof("oido_phrase") > LIST_BYTES:  # before the rest is spelt
            raise _too_long(path)
    text = bytearray(1)
    offsets = {b"": 0}

    def store(string: bytes) -> None:
        if string not in offsets:
            offsets[string] = len(text)
            # A line that is already in the model's letters is its spelling, less the space.
            offsets.setdefault(string.removeprefix(b" "), len(text) + 1)
            text.extend(string + b"\0")

    def text_start() -> int:
        size: int = ffi.sizeof("oido_phrases") + len(lines) * ffi.sizeof("oido_phrase")
        return size

    for string in [*lines, *lines.values()]:
        store(string)
    for way in map(str.encode, spare):
        if text_start() + len(text) + ffi.sizeof("oido_phrase") + len(way) >= LIST_BYTES:
            break
        if len(way) <= lib.OIDO_MAX_PHRASE_BYTES:
            lines.setdefault(way, b"")
            store(way)
    text += bytes(-len(text) % lib.OIDO_PHRASES_ALIGNMENT)
    start = text_start()
    if start + len(text) > LIST_BYTES:
        raise _too_long(path)

    phrases = [(start + offsets[way], start + offsets[lines[way]]) for way in sorted(lines)]
    body = bytes(ffi.buffer(ffi.new("oido_phrase[]", phrases))) + text
    header = ffi.new("oido_phrases *", {"magic": lib.OIDO_PHRASES_MAGIC, "kind": kind})
    header.bytes, header.count = start + len(text), len(lines)
    header.setting = round(1000 * setting)
    covered = ffi.buffer(header)[ffi.offsetof("oido_phrases", "kind") :]
    header.checksum = zlib.crc32(covered + body)
    return bytes(ffi.buffer(header)) + body


def _too_long(path: Path) -> OidoError:
    return OidoError(
        f"{path} is too long: a list has {round(LIST_BYTES / 1024)} KiB, which holds about 1,000 "
        "commands or 4,000 hot words.",
        "Shorten it.",
    )
