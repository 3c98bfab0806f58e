"""A build folder: its manifest, how it is found, and how it is replaced in one move."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from oidocli import history
from oidocli.errors import OidoError, unreadable
from oidocli.profile.names import APPLICATION_KIB, DEFAULT, is_file, name_of

MODEL = "model.bin"
PARTITIONS = "partitions.csv"
MANIFEST = "manifest.json"
NOTICE = "NOTICE"
FIRMWARE = "firmware"
SETTINGS = "settings.bin"
MERGED = "merged.bin"  # only from `oido pack --merged`
WORDS = "words.bin"  # only where there are hot words or commands

_OURS = (MODEL, PARTITIONS, MANIFEST, NOTICE, FIRMWARE, SETTINGS, WORDS, MERGED)
_MARK = "oido_build"  # the manifest's key that says the folder is ours; its value is the layout's
_LAYOUT = 1
_MOST_IMAGE_BYTES = 32 << 20  # all that the chip can map


@dataclass(frozen=True)
class Origin:
    """Where the weights came from."""

    file: str
    sha256: str
    repository: str | None = None
    credit: str | None = None
    licence: str | None = None
    url: str | None = None
    terms: str | None = None  # restrictions that the user accepted


@dataclass(frozen=True)
class Manifest:
    """Holds no time and no path, so the same inputs give the same bytes."""

    oido_version: str
    profile: str
    profile_fingerprint: str
    settings: dict[str, Any]
    checkpoint: Origin
    calibration: str  # "bundled", or a hash of the user's audio
    drift: float  # from the float model, on the bundled clip
    model_bytes: int
    model_sha256: str
    image_id: int
    application_bytes: int = APPLICATION_KIB * 1024
    language: str | None = None
    language_model: Origin | None = None
    enhancer: Origin | None = None
    word_settings: dict[str, Any] = field(default_factory=dict)  # those that are not files

    def write(self, folder: Path) -> None:
        text = json.dumps({_MARK: _LAYOUT} | asdict(self), indent=2)
        (folder / MANIFEST).write_text(text + "\n", "utf-8", newline="\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        fields = _marked_manifest(folder)
        if fields is None:
            raise OidoError(
                f"{folder} is not a build of oido's, or has lost its {MANIFEST}.",
                "Name another build; or move that folder away and run `oido build`.",
            )
        try:
            if fields.pop(_MARK) == _LAYOUT:
                for part in filter(fields.get, ("language_model", "enhancer")):
                    fields[part] = Origin(**fields[part])
                return cls(checkpoint=Origin(**fields.pop("checkpoint")), **fields)
        except (KeyError, TypeError):
            pass
        raise OidoError(
            f"{folder / MANIFEST} is damaged, or from another version of oido.",
            "Run `oido build` again.",
        )


@dataclass(frozen=True)
class Build:
    folder: Path
    manifest: Manifest

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls(folder, Manifest.read(folder))

    @classmethod
    def find(cls, profile: str | None = None) -> Self:
        """The last build; or a profile's, in ./build or else where it was last built."""
        folder = locate(profile)
        if folder is None:
            raise OidoError(
                f"`{name_of(profile)}` has not been built."
                if profile
                else "There is no build to use.",
                f"Run `oido build{f' --profile {profile}' if profile else ''}`.",
            )
        build = cls.at(folder)
        if profile and is_file(profile):
            from oidocli.profile.loading import load_profile

            if load_profile(profile).fingerprint != build.manifest.profile_fingerprint:
                raise OidoError(
                    f"{folder} was not built from {profile} as it is now.",
                    f"Run `oido build --profile {profile}`.",
                )
        return build

    @property
    def has_firmware(self) -> bool:
        return (self.folder / FIRMWARE).is_dir()

    def read_words(self) -> bytes:
        path = self.folder / WORDS
        return path.read_bytes() if path.is_file() else b""

    def read_image(self) -> bytes:
        """The model image, once it is known to be intact and the one that the manifest names."""
        return read_image(self.folder / MODEL, self.manifest.image_id)


def read_image(path: Path, expected_id: int | None = None) -> bytes:
    from oidocli.engine import inspect_image  # a cached build does without NumPy

    again = "Run `oido build` to make it again."
    try:
        with path.open("rb") as file:
            image = file.read(_MOST_IMAGE_BYTES)
        image_id = inspect_image(image).image_id
    except OSError as error:
        raise unreadable(path, error, again) from error
    except OidoError as error:
        raise OidoError(f"{path}: {error.problem}", again) from error
    if expected_id not in (None, image_id):
        raise OidoError(f"{path} belongs to another build.", again)
    return image


def destination(name: str) -> Path:
    return Path("build", name).absolute()


def locate(profile: str | None) -> Path | None:
    if profile:
        candidates = [destination(name_of(profile)), history.recall("builds", name_of(profile))]
    else:  # a last build that has gone is not replaced by another
        candidates = [history.recall("builds") or destination(DEFAULT)]
    return next((Path(path) for path in candidates if path and Path(path).is_dir()), None)


def check_replaceable(folder: Path) -> None:
    if not folder.exists() or _marked_manifest(folder):
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise OidoError(
            f"{folder} exists, and is not a build of oido's.",
            "Move it away, or run oido from another folder.",
        )


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `folder` if the block succeeds.

    Files that the user has put in the old build move to the new one.
    """
    folder = folder.resolve()
    check_replaceable(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    new, old = work / "new", work / "old"
    try:
        new.mkdir()
        yield new
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
    finally:
        # A failure in here leaves `work` behind, with whatever could not be moved.
        if old.exists() and not folder.exists():
            old.rename(folder)
        for entry in list(old.iterdir()) if old.exists() else []:
            if entry.name not in _OURS:
                entry.rename(folder / entry.name)
        shutil.rmtree(work)


def _marked_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    return fields if isinstance(fields, dict) and _MARK in fields else None
