"""Another system's transcripts: a manifest whose text is what that system heard."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from oidocli.audio.folders import SUFFIXES
from oidocli.bench.clips import Clip
from oidocli.corpus.manifest import Faults, Row, read_rows
from oidocli.corpus.reading import find_audio

Parts = tuple[str, ...]


class Transcripts:
    """It may come from another computer, so paths need agree only as far as tells clips apart."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._rows: defaultdict[tuple[Parts, float], list[Row]] = defaultdict(list)
        self._files: defaultdict[Parts, set[Parts]] = defaultdict(set)  # by their endings
        faults = Faults()
        for row in read_rows(path, faults, heard=True):
            found = find_audio(row.audio, path)
            endings = list(_endings(str(found.resolve()) if found else row.audio))
            for ending in endings:
                self._rows[ending, round(row.offset or 0, 2)].append(row)
                self._files[ending].add(endings[-1])
        faults.check(path, "Mend each such row. Where nothing was heard, the text is empty.")

    def texts(self, clips: Sequence[Clip]) -> list[str]:
        """A clip without a row is a fault: to skip it, or count it as silence, would mislead."""
        endings = {clip.file: list(_endings(str(clip.file.resolve()))) for clip in clips}
        sharing = Counter(ending for some in endings.values() for ending in some)
        faults, texts = Faults(), []
        for clip in clips:
            own = endings[clip.file]
            telling = (one for one in own if sharing[one] == 1 and len(self._files[one]) <= 1)
            rows = self._rows[next(telling, own[-1]), round(clip.offset, 2)]
            name = f"{clip.file.name} at {clip.offset:g} s" if clip.offset else clip.file.name
            if not rows:
                faults.add(self.path.name, f"there is no row for {name}.")
            elif other := next((row for row in rows if row.text != rows[0].text), None):
                faults.add(other.place, f"{name} has another text at {rows[0].place}.")
            else:
                texts.append(rows[0].text)
        faults.check(self.path, "Give one row for each clip, with its path and any offset.")
        return texts


def _endings(written: str) -> Iterator[Parts]:
    """Shortest first. The suffix is left out, since a system may have heard a converted copy."""
    path = PurePosixPath(unicodedata.normalize("NFC", written).replace("\\", "/"))
    parts = (*path.parent.parts, path.stem if path.suffix.lower() in SUFFIXES else path.name)
    return (parts[start:] for start in reversed(range(len(parts))))
