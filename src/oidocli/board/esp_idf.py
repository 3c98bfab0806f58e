"""Finds an ESP-IDF to build with: this terminal's, one that an installer recorded, or Docker's."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oidocli.errors import OidoError

PINNED = "5.5.5"
OLDEST = (5, 4)
DOCKER_IMAGE = f"espressif/idf:v{PINNED}"
GET_ESP_IDF = "Run `oido setup` to install ESP-IDF."

# The project needs nothing from the component registry, so it builds offline.
_SETTINGS = {"IDF_COMPONENT_MANAGER": "0", "IDF_TARGET": "esp32s3"}
_PYTHON = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_DOCKER_SECONDS = 20

Invocation = tuple[list[str], dict[str, str]]  # a command that runs idf.py, and its environment


class EspIdfMissingError(OidoError):
    """A build can go on without firmware."""


@dataclass(frozen=True)
class Installed:
    folder: Path
    python: Path
    version: str
    tools: Path | None = None  # None where the terminal has its variables already
    activation: Path | None = None  # the installation manager's script

    def __str__(self) -> str:
        return f"ESP-IDF {self.version} in {self.folder}"

    def invocation(self, _workplace: Path) -> Invocation:
        command = [str(self.python), str(self.folder / "tools" / "idf.py")]
        return command, self._environment() | _SETTINGS

    def _environment(self) -> dict[str, str]:
        if self.tools is None:
            return dict(os.environ)
        environment = os.environ | {
            "IDF_PATH": str(self.folder),
            "IDF_TOOLS_PATH": str(self.tools),
            "IDF_PYTHON_ENV_PATH": str(self.python.parents[1]),
        }
        done = subprocess.run(
            self._print_variables(), env=environment, capture_output=True, text=True
        )
        variables = dict(re.findall(r"^(\w+)=(.*)$", done.stdout, re.MULTILINE))
        if done.returncode != 0 or "PATH" not in variables:
            raise EspIdfMissingError(
                f"No firmware was built: {self} lacks some of its tools.", GET_ESP_IDF
            )
        added = re.sub(r"[:;](\$PATH|%PATH%)$", "", variables["PATH"])
        path = os.pathsep.join([str(self.python.parent), added, environment.get("PATH", "")])
        return environment | variables | {"PATH": path}

    def _print_variables(self) -> Sequence[str | Path]:
        if self.activation is None:
            return [self.python, self.folder / "tools/idf_tools.py", "export", "--format=key-value"]
        if self.activation.suffix == ".ps1":
            shell = ["powershell", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"]
            return [*shell, self.activation, "-e"]
        return ["bash", self.activation, "-e"]


@dataclass(frozen=True)
class Container:
    docker: str
    version: str = PINNED

    def __str__(self) -> str:
        return f"ESP-IDF {self.version} in Docker"

    def invocation(self, workplace: Path) -> Invocation:
        mount = f'type=bind,"source={workplace}",target=/oido'  # quoted, for a comma in the path
        options = ["--rm", "--network=none", "--mount", mount, "--workdir=/oido"]
        options += [f"--env={name}={value}" for name, value in _SETTINGS.items()]
        if sys.platform == "linux":  # else its files would be root's
            options += [f"--user={os.getuid()}:{os.getgid()}", "--env=HOME=/tmp"]
            options += ["--env=IDF_GIT_SAFE_DIR=*"]
        return [self.docker, "run", *options, DOCKER_IMAGE, "idf.py"], dict(os.environ)


EspIdf = Installed | Container


def find() -> EspIdf:
    """Among installations, the pinned series comes first, and then the newest."""
    try:
        return in_terminal()
    except EspIdfMissingError:
        if found := max(recorded(), key=_preference, default=None) or container():
            return found
        raise


def in_terminal() -> Installed:
    """The one that this terminal has been set up for."""
    folder, environment = (os.environ.get(name) for name in ("IDF_PATH", "IDF_PYTHON_ENV_PATH"))
    if not folder:
        raise EspIdfMissingError("No firmware was built: ESP-IDF is not set up here.", GET_ESP_IDF)
    version = _supported_version(Path(folder))
    if not environment or not Path(environment, _PYTHON).is_file():
        raise EspIdfMissingError(
            f"No firmware was built: the tools of ESP-IDF {version} are not set up here.",
            f"Run the install and export scripts in {folder}.",
        )
    return Installed(Path(folder), Path(environment, _PYTHON), version)


def recorded() -> Iterator[Installed]:
    """What Espressif's installers have listed, and is still there."""
    for home in _tool_folders():
        # The installation manager's list, the Windows installer's, and the install scripts'.
        for name in ("tools/eim_idf.json", "eim_idf.json", "esp_idf.json", "idf-env.json"):
            for entry in _entries(home / name):
                with suppress(EspIdfMissingError, KeyError, TypeError, ValueError):
                    yield _installation(entry, home)


def container() -> Container | None:
    """Only with the image at hand: a build must not start a download of gigabytes."""
    if docker := shutil.which("docker"):
        with suppress(subprocess.SubprocessError):
            inspect = [docker, "image", "inspect", DOCKER_IMAGE]
            subprocess.run(inspect, capture_output=True, check=True, timeout=_DOCKER_SECONDS)
            return Container(docker)
    return None


def _preference(one: Installed) -> tuple[bool, tuple[int, ...]]:
    return _numbers(one.version)[:2] == _numbers(PINNED)[:2], _numbers(one.version)


def _tool_folders() -> list[Path]:
    if chosen := os.environ.get("IDF_TOOLS_PATH"):
        return [Path(chosen)]
    return [Path.home() / ".espressif", *([Path("C:/Espressif")] * (sys.platform == "win32"))]


def _entries(file: Path) -> list[Any]:
    try:
        listed = json.loads(file.read_bytes())["idfInstalled"]
        return list(listed.values() if isinstance(listed, dict) else listed)
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _installation(entry: Any, home: Path) -> Installed:
    folder = Path(entry["path"])
    version = _supported_version(folder)
    series = ".".join(version.split(".")[:2])
    pythons = [*home.glob(f"python_env/idf{series}_py*_env/{_PYTHON}")]
    pythons += [Path(entry["python"])] if "python" in entry else []
    python = [path for path in pythons if path.is_file()][-1:]
    if not python:
        raise ValueError("its Python has gone")
    script = Path(entry.get("activationScript", ""))
    # Lists that were written by hand name export.sh there, which cannot print its variables.
    activation = script if script.is_file() and script.stem != "export" else None
    return Installed(folder, python[0], version, Path(entry.get("idfToolsPath", home)), activation)


def _supported_version(folder: Path) -> str:
    file = folder / "tools" / "cmake" / "version.cmake"
    if not file.is_file():
        raise EspIdfMissingError(
            f"No firmware was built: IDF_PATH is {folder}, which holds no ESP-IDF.", GET_ESP_IDF
        )
    version = ".".join(re.findall(r"set\(IDF_VERSION_[A-Z]+ (\d+)\)", file.read_text("utf-8")))
    if _numbers(version) < OLDEST:
        raise EspIdfMissingError(
            f"No firmware was built: ESP-IDF {version} is too old.", GET_ESP_IDF
        )
    return version


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
