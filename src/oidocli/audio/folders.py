"""The recordings in a folder."""

import os
from pathlib import Path
from typing import NamedTuple

from oidocli.audio.decoding import STANDARD_INPUT
from oidocli.errors import OidoError, unreadable

SUFFIXES = {
    *(".wav", ".w64", ".aif", ".aifc", ".aiff", ".au", ".caf", ".sph", ".flac", ".ape", ".wv"),
    *(".mp3", ".m4a", ".m4b", ".aac", ".ac3", ".amr", ".ogg", ".oga", ".opus", ".wma", ".mka"),
    *(".mp4", ".mov", ".mkv", ".webm", ".avi", ".3gp"),
}


class Recording(NamedTuple):
    file: str  # as it is opened and reported
    place: Path  # its name, after its subfolders if it was found in a folder


def recordings_of(argument: str) -> list[Recording]:
    """What one argument of a command stands for: standard input, a file, or a folder's files."""
    if argument == STANDARD_INPUT:
        return [Recording(argument, Path("stdin"))]
    path = Path(argument)
    if not os.path.isdir(argument):  # noqa: PTH112 (never raises, and "" is no folder)
        return [Recording(argument, Path(path.name))]
    return [Recording(str(file), file.relative_to(path)) for file in audio_files(path)]


def audio_files(folder: Path) -> list[Path]:
    """At any depth, in the order of their paths, and at least one. Hidden ones are left out, such
    as a recycle bin's or the `._` files that macOS leaves."""

    def refuse(error: OSError) -> None:
        raise unreadable(error.filename, error, "Give a folder that you can read.") from error

    if not folder.is_dir():
        raise OidoError(f"{folder} is not a folder.", "Give a folder of recordings.")
    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file()]
    if not found:
        raise OidoError(
            f"{folder} holds no audio files.",
            "Give a folder of files that end in .wav, .flac, .mp3, .ogg, .m4a or the like.",
        )
    return sorted(found, key=Path.as_posix)
