"""LibriSpeech's dev and test sets (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0)."""

import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock

from oidocli import console
from oidocli.bench.clips import evenly_spaced
from oidocli.corpus import Utterance
from oidocli.corpus.reading import read_librispeech
from oidocli.errors import OidoError
from oidocli.paths import cache_dir

BASE_URL = "https://www.openslr.org/resources/12/"
DEFAULT_SPLITS = ("test-clean", "test-other")


@dataclass(frozen=True)
class Archive:
    utterances: int
    sha256: str


ARCHIVES = {
    "dev-clean": Archive(2703, "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"),
    "dev-other": Archive(2864, "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365"),
    "test-clean": Archive(2620, "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"),
    "test-other": Archive(2939, "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29"),
}


def choose_splits(asked: list[str] | None, data: Path | None) -> list[str]:
    """By default both test sets, or the one split that `data` itself is."""
    for split in asked or ():
        if split not in ARCHIVES:
            raise OidoError(f"There is no split `{split}`.", f"Give one of {', '.join(ARCHIVES)}.")
    if asked:
        return list(dict.fromkeys(asked))
    if data and data.resolve().name in ARCHIVES:
        return [data.resolve().name]
    return list(DEFAULT_SPLITS)


def load_split(split: str, data: Path | None = None, limit: int | None = None) -> list[Utterance]:
    """In order of their names."""
    folder = _find(split, data) if data else download(split)
    utterances = read_librispeech(folder)
    if not utterances:
        raise OidoError(
            f"{folder} holds no SPEAKER/CHAPTER/*.trans.txt files.",
            "Give --data the folder that LibriSpeech's archives unpack to.",
        )
    return evenly_spaced(utterances, limit)


def download(split: str) -> Path:
    """The split's folder in the cache. It appears only once it is verified and complete."""
    root = cache_dir() / "librispeech"
    root.mkdir(exist_ok=True)
    folder, draft = root / split, root / f"{split}.partial"
    with FileLock(root / f"{split}.lock"):
        if not folder.is_dir():
            archive = _fetch(split, root)
            with console.progress(f"Unpacking {split}"):
                _unpack(archive, draft)
            draft.rename(folder)
            archive.unlink()
    return folder


def _fetch(split: str, folder: Path) -> Path:
    import pooch  # slow to import, and not needed with --data

    name = f"{split}.tar.gz"
    by_hand = f"Try again, or unpack {BASE_URL}{name} yourself and give its folder to --data."
    console.note(f"Downloading {name}, about 350 MB, to {folder}.")
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=console.shows_progress(), chunk_size=1 << 16)
    try:
        known = f"sha256:{ARCHIVES[split].sha256}"
        return Path(pooch.retrieve(BASE_URL + name, known, name, folder, downloader=downloader))
    except OSError as error:  # requests' errors are of this kind too
        reason = error.strerror or type(error).__name__
        raise OidoError(f"Cannot download {name}: {reason}.", by_hand) from error
    except ValueError as error:
        raise OidoError(f"The download of {name} has the wrong checksum.", by_hand) from error


def _unpack(archive: Path, folder: Path) -> None:
    """Takes the files LibriSpeech/SPLIT/SPEAKER/CHAPTER/NAME of an archive known to be official."""
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            parts = PurePosixPath(member.name).parts
            if len(parts) == 5 and member.isfile() and (source := tar.extractfile(member)):
                path = folder.joinpath(*parts[2:])
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(source, file)


def _find(split: str, data: Path) -> Path:
    for folder in (data / split, data / "LibriSpeech" / split, data):
        if folder.is_dir() and (folder is not data or data.resolve().name == split):
            return folder
    raise OidoError(
        f"There is no {split} folder in {data}.",
        "Give --data the folder that LibriSpeech's archives unpack to, or choose another --split.",
    )
