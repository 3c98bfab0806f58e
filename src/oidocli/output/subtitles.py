"""SubRip and WebVTT, on standard output or as a file for each recording."""

import html
from collections.abc import Iterable, Iterator
from pathlib import Path

from oidocli import console
from oidocli.audio.folders import Recording
from oidocli.errors import OidoError
from oidocli.output import Writer
from oidocli.output.cues import Cue, make_cues
from oidocli.transcript import Transcript

# SubRip has no escapes, and players obey <b>, {\an8} and \N in it. These look much the same.
_NO_MARKUP = str.maketrans("<>{}\\", "\u2039\u203a()\u29f5")


def subtitle_text(cues: Iterable[Cue], kind: str) -> Iterator[str]:
    """The file, a cue at a time. `kind` is srt or vtt."""
    head, comma = ("WEBVTT\n\n", ".") if kind == "vtt" else ("", ",")
    for number, cue in enumerate(cues, 1):
        text = console.printable("\n".join(cue.lines))
        text = html.escape(text, quote=False) if kind == "vtt" else text.translate(_NO_MARKUP)
        yield f"{head}{number}\n{_time(cue.start, comma)} --> {_time(cue.end, comma)}\n{text}\n\n"
        head = ""
    yield head


def _time(seconds: float, comma: str) -> str:
    minutes, ms = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{ms // 1000:02}{comma}{ms % 1000:03}"


class SubtitleWriter(Writer):
    def __init__(self, kind: str, recordings: Iterable[Recording], folder: Path | None) -> None:
        """Refuses at once if any file's subtitles would replace something."""
        self._kind = kind
        self._paths = _destinations(recordings, folder, kind) if folder else {}

    def write(self, file: str, results: Iterable[Transcript]) -> None:
        cues = make_cues(word for result in results for word in result.words)
        parts = subtitle_text(cues, self._kind)
        if path := self._paths.get(file):
            _save(parts, path)
            console.result(console.one_line(str(path)))
            return
        for part in parts:
            print(part, end="", flush=True)


def _destinations(recordings: Iterable[Recording], folder: Path, kind: str) -> dict[str, Path]:
    paths, owners = {}, dict[str, str]()
    for file, place in recordings:
        paths[file] = path = folder / place.parent / f"{place.stem}.{kind}"
        name = str(path).casefold()  # as many file systems compare names
        if name in owners:
            raise OidoError(
                f"{owners[name]} and {file} would both be written to {path}.",
                "Rename one, or give each its own --output-dir.",
            )
        if path.exists():
            raise OidoError(f"{path} exists already.", "Delete it, or give another --output-dir.")
        owners[name] = file
    return paths


def _save(parts: Iterable[str], path: Path) -> None:
    """Leaves no file unless it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("x", encoding="utf-8", newline="\n")
    try:
        with file:
            file.writelines(parts)
    except BaseException:
        path.unlink()
        raise
