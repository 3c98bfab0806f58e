"""What a release wheel carries ready-made: the firmware, and the simulator's program."""

import hashlib
from pathlib import Path
from typing import Literal

from oidocli.paths import PACKAGE, bundled

FOLDER = PACKAGE / "bundled" / "prebuilt"  # tools/prebuild.py makes it; a checkout has none

# What `idf.py` leaves in a project's folder.
_NOT_SOURCES = {"build", "managed_components", "sdkconfig", "sdkconfig.old", "dependencies.lock"}


def firmware_sources() -> dict[str, bytes]:
    root = bundled("firmware")
    names = sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    wanted = (name for name in names if _NOT_SOURCES.isdisjoint(name.split("/")))
    return {name: (root / name).read_bytes() for name in wanted}


def fingerprint(sources: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, data in sources.items():
        digest.update(f"{name}\0{len(data)}\0".encode() + data)
    return digest.hexdigest()[:16]


def place(name: Literal["firmware", "engine.elf"], folder: Path | None = None) -> Path:
    """Where it is, if it was built from the sources as they are now."""
    return (folder or FOLDER) / fingerprint(firmware_sources()) / name
