"""From a manifest, or a corpus's folder, to utterances whose recordings exist."""

import os
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from oidocli import console
from oidocli.corpus.manifest import Faults, read_lines, read_rows
from oidocli.corpus.utterance import Utterance
from oidocli.errors import OidoError

MANIFEST = "manifest.jsonl"
_IN_A_FOLDER = (MANIFEST, "metadata.csv", "metadata.jsonl", "validated.tsv")


def read_corpus(path: Path, *, skip_bad_rows: bool = False) -> list[Utterance]:
    """Reads JSON Lines, TSV or CSV, or a folder of LibriSpeech or Common Voice."""
    with console.progress(f"Reading {path}"):
        return _corpus(path, skip_bad_rows)


def _corpus(path: Path, skip_bad_rows: bool) -> list[Utterance]:
    if not path.is_dir():
        return _manifest(path, skip_bad_rows)
    if all(_has_rows(path / name) for name in ("train.tsv", "test.tsv")):
        raise OidoError(
            f"{path} holds both a training set and a test set.",
            f"Name the one to use, such as {path / 'test.tsv'}.",
        )
    for name in _IN_A_FOLDER:
        if (path / name).is_file():
            return _manifest(path / name, skip_bad_rows)
    if utterances := read_librispeech(path, skip_bad_rows):
        return utterances
    raise OidoError(
        f"{path} holds no LibriSpeech transcripts, and none of {', '.join(_IN_A_FOLDER)}.",
        "Give the manifest itself: a file that lists the recordings and their text.",
    )


def read_librispeech(folder: Path, skip_bad_rows: bool = False) -> list[Utterance]:
    """In order of their names."""
    faults, utterances = Faults(only_note=skip_bad_rows), []
    # macOS puts ._NAME beside each file on some drives.
    for transcripts in sorted(folder.absolute().rglob("[!.]*.trans.txt")):
        for number, line in enumerate(read_lines(transcripts), 1):
            if words := line.split():
                audio = transcripts.parent / f"{words[0]}.flac"
                place = f"{transcripts.name}, line {number}"
                if not audio.is_file():
                    faults.add(place, f"{audio} is missing.")
                    continue
                utterances.append(Utterance(audio, " ".join(words[1:]), place))
    faults.check(folder, "Unpack the archive again.")
    return utterances


def find_audio(written: str, manifest: Path) -> Path | None:
    """Beside the manifest; in `clips`, as Common Voice has it; or from the current folder."""
    folder = manifest.absolute().parent
    for name in _spellings(written):
        for path in (folder / name, folder / "clips" / name, Path(name).absolute()):
            if os.path.isfile(path):  # noqa: PTH113 (Path's raises where a name is too long)
                return path
    return None


def _spellings(written: str) -> Iterator[str]:
    """Windows writes backslashes, and macOS stores ñ as two characters."""
    yield written
    portable = os.path.expanduser(written.replace("\\", "/"))  # noqa: PTH111 (Path's raises)
    yield from {unicodedata.normalize(form, portable) for form in ("NFC", "NFD")} - {written}


def _manifest(path: Path, skip_bad_rows: bool) -> list[Utterance]:
    faults, utterances = Faults(only_note=skip_bad_rows), []
    for row in read_rows(path, faults):
        if audio := find_audio(row.audio, path):
            utterances.append(Utterance(audio, row.text, row.place, row.offset, row.duration))
        else:
            faults.add(row.place, f"there is no file {row.audio}.")
    faults.check(path, "Mend or remove each such row. Paths start from the manifest's folder.")
    if not utterances:
        raise OidoError(f"{path} lists no recordings.", "Add a row for each, with its text.")
    return utterances


def _has_rows(table: Path) -> bool:
    """Common Voice's smaller releases have tables that are only a header."""
    return table.is_file() and len(list(islice(read_lines(table), 2))) == 2
