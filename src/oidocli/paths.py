"""Where things are: the files that ship with the package, the cache, and the saved state."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

PACKAGE = Path(__file__).resolve().parent


def bundled(name: Literal["profiles", "firmware"]) -> Path:
    """A folder that a wheel carries inside the package, and a checkout at its root."""
    in_wheel = PACKAGE / "bundled" / name
    return in_wheel if in_wheel.is_dir() else PACKAGE.parents[1] / name


def cache_dir() -> Path:
    """For what can be downloaded or computed again."""
    return _folder("cache", platformdirs.user_cache_path("oido", appauthor=False))


def state_dir() -> Path:
    """For what one command leaves to the next: the last build, the last port, the virtual flash."""
    return _folder("state", platformdirs.user_state_path("oido", appauthor=False))


def _folder(name: str, default: Path) -> Path:
    home = os.environ.get("OIDO_HOME")
    folder = Path(home).expanduser().absolute() / name if home else default
    folder.mkdir(parents=True, exist_ok=True)
    return folder
