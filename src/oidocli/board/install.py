"""`oido setup`: installs the pinned ESP-IDF with Espressif's own scripts, or pulls its image."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from filelock import FileLock

from oidocli import console
from oidocli.board import esp_idf
from oidocli.board.esp_idf import DOCKER_IMAGE, PINNED, EspIdf, EspIdfMissingError
from oidocli.errors import OidoError
from oidocli.paths import cache_dir

REPOSITORY = "https://github.com/espressif/esp-idf.git"


def install() -> EspIdf:
    """Goes on from where an interrupted run stopped, and does nothing after a finished one."""
    home = cache_dir() / "esp-idf"
    home.mkdir(exist_ok=True)
    with FileLock(home / "lock"):
        if found := _pinned():
            return found
        folder = home / f"v{PINNED}"
        console.note(f"Installing ESP-IDF {PINNED} in {folder}. It takes a few gigabytes.")
        if not folder.is_dir():
            _clone(folder)
        # Its scripts refuse to run in a virtual environment, and would obey another ESP-IDF's.
        script = [getattr(sys, "_base_executable", sys.executable), folder / "tools/idf_tools.py"]
        environment = {k: v for k, v in os.environ.items() if k != "IDF_PYTHON_ENV_PATH"}
        environment["IDF_PATH"] = str(folder)
        tools = ["install", "--targets=esp32s3", "required", "cmake", "ninja"]
        _step("Installing ESP-IDF's tools", [*script, *tools], environment)
        _step("Installing ESP-IDF's Python packages", [*script, "install-python-env"], environment)
        return _pinned() or _unusable()


def pull() -> EspIdf:
    _step(f"Pulling {DOCKER_IMAGE}", [_program("docker"), "pull", DOCKER_IMAGE])
    return esp_idf.container() or _unusable()


def _pinned() -> EspIdf | None:
    for found in esp_idf.recorded():
        if found.version == PINNED:
            with suppress(EspIdfMissingError):
                found.invocation(cache_dir())
                return found
    return None


def _clone(folder: Path) -> None:
    """Under another name until it is whole."""
    git, draft = _program("git"), folder.with_name(f"{folder.name}-draft")
    if not (draft / "tools" / "idf.py").is_file():
        shutil.rmtree(draft, ignore_errors=True)
        shallow = ["--quiet", "--depth=1", f"--branch=v{PINNED}"]
        _step("Downloading ESP-IDF", [git, "clone", *shallow, REPOSITORY, draft])
    update = ["submodule", "update", "--init", "--recursive", "--depth=1"]
    _step("Downloading ESP-IDF's submodules", [git, "-C", draft, *update])
    draft.rename(folder)


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise OidoError(
        f"This needs {name}, which is not installed.", f"Install {name}, and try again."
    )


def _step(
    title: str, command: Sequence[str | Path], environment: Mapping[str, str] | None = None
) -> None:
    console.note(f"{title}...")
    standard_error = 2  # standard output is for results
    if subprocess.run(command, env=environment, stdout=standard_error).returncode != 0:
        raise OidoError(
            f"{title} failed, as the lines above tell.",
            "Check the network and the free space, and run the same command to go on.",
        )


def _unusable() -> NoReturn:
    raise OidoError(
        f"ESP-IDF {PINNED} was installed, but does not start.",
        "Install it as Espressif's Get Started guide says: oido will find it.",
    )
