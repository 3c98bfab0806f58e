"""Builds firmware/ with the user's ESP-IDF, once: one firmware runs every profile."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from oidocli import console
from oidocli.errors import OidoError
from oidocli.paths import bundled, cache_dir

PROJECT = "oido"  # as in firmware/CMakeLists.txt
OLDEST_ESP_IDF = (5, 4)
GET_ESP_IDF = "Install ESP-IDF 5.5 and open its terminal, or run its export script."

_RECORD = "firmware.json"
_NOT_SOURCES = {"build", "managed_components", "sdkconfig", "sdkconfig.old", "dependencies.lock"}


class EspIdfMissingError(OidoError):
    """A build can go on without firmware."""


@dataclass(frozen=True)
class Firmware:
    esp_idf: str  # the version that built it
    parts: dict[str, int]  # each file's offset in flash
    sha256: dict[str, str]


@dataclass(frozen=True)
class EspIdf:
    folder: Path
    python: Path
    version: str


def find_esp_idf() -> EspIdf:
    """The one that this terminal has been set up for."""
    folder, environment = (os.environ.get(name) for name in ("IDF_PATH", "IDF_PYTHON_ENV_PATH"))
    if not folder:
        raise EspIdfMissingError("No firmware was built: ESP-IDF is not set up here.", GET_ESP_IDF)
    version_file = Path(folder, "tools", "cmake", "version.cmake")
    if not version_file.is_file():
        raise EspIdfMissingError(
            f"No firmware was built: IDF_PATH is {folder}, which holds no ESP-IDF.", GET_ESP_IDF
        )
    numbers = re.findall(r"set\(IDF_VERSION_[A-Z]+ (\d+)\)", version_file.read_text("utf-8"))
    version = ".".join(numbers)
    if tuple(map(int, numbers)) < OLDEST_ESP_IDF:
        raise EspIdfMissingError(
            f"No firmware was built: ESP-IDF {version} is too old.", GET_ESP_IDF
        )
    program = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
    if not environment or not Path(environment, program).is_file():
        raise EspIdfMissingError(
            f"No firmware was built: the tools of ESP-IDF {version} are not set up here.",
            f"Run the install and export scripts in {folder}.",
        )
    return EspIdf(Path(folder), Path(environment, program), version)


def build_firmware(output: Path) -> Firmware:
    """Fills a folder with what `read_parts` reads. What was built once needs no ESP-IDF again."""
    sources = _read_sources()
    home = cache_dir() / "firmware"
    home.mkdir(exist_ok=True)
    built = home / _fingerprint(sources)
    with FileLock(home / "lock"):
        firmware = _load(built)
        try:
            esp_idf = find_esp_idf()
        except EspIdfMissingError:
            if firmware is None:
                raise
        else:
            if firmware is None or firmware.esp_idf != esp_idf.version:
                firmware = _collect(_compile(esp_idf, sources, home), built, esp_idf.version)
        shutil.copytree(built, output, dirs_exist_ok=True)
    return firmware


def read_parts(folder: Path) -> dict[int, bytes]:
    """The bootloader and the application by their offsets; nothing if the build has no firmware."""
    if not folder.is_dir() or not any(folder.iterdir()):
        return {}
    firmware = _load(folder)
    if firmware is None:
        raise OidoError(f"The firmware in {folder} is damaged.", "Run `oido build` again.")
    return {offset: (folder / name).read_bytes() for name, offset in firmware.parts.items()}


def _load(folder: Path) -> Firmware | None:
    try:
        firmware = Firmware(**json.loads((folder / _RECORD).read_bytes()))
        intact = firmware.sha256 == {name: _sha256(folder / name) for name in firmware.parts}
    except (OSError, ValueError, TypeError):
        return None
    return firmware if intact else None


def _read_sources() -> dict[Path, bytes]:
    root = bundled("firmware")
    names = sorted(path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {name: (root / name).read_bytes() for name in names if name.parts[0] not in _NOT_SOURCES}


def _fingerprint(sources: dict[Path, bytes]) -> str:
    digest = hashlib.sha256()
    for name, data in sources.items():
        digest.update(f"{name.as_posix()}\0{len(data)}\0".encode() + data)
    return digest.hexdigest()[:16]


def _compile(esp_idf: EspIdf, sources: dict[Path, bytes], home: Path) -> Path:
    """Builds a copy, since an installed package may be read-only. Returns the build folder."""
    # Kept for each ESP-IDF, so that a change to our sources does not rebuild all of its own.
    key = hashlib.sha256(repr(esp_idf).encode()).hexdigest()[:8]
    project, build, log = home / "project", home / f"build-{key}", home / "build.log"
    if project.exists():
        shutil.rmtree(project)
    for name, data in sources.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(data)

    command = [esp_idf.python, esp_idf.folder / "tools" / "idf.py", "-C", project, "-B", build]
    # The project needs nothing from the component registry, so it builds offline.
    environment = os.environ | {"IDF_COMPONENT_MANAGER": "0", "IDF_TARGET": "esp32s3"}
    with log.open("wb") as file, console.progress(f"Building with ESP-IDF {esp_idf.version}"):
        done = subprocess.run(
            [*map(str, command), "reconfigure", "build"],
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.STDOUT,
            env=environment,
        )
    if done.returncode != 0:
        (build / "CMakeCache.txt").unlink(missing_ok=True)  # it may remember the fault
        raise OidoError(
            f"ESP-IDF {esp_idf.version} could not build the firmware. Its output is in {log}.",
            "Check that ESP-IDF has its tools for the esp32s3, or add `--no-firmware`.",
        )
    return build


def _collect(build: Path, built: Path, version: str) -> Firmware:
    flasher_args = json.loads((build / "flasher_args.json").read_bytes())
    built.mkdir(exist_ok=True)
    parts = {}
    for part in (flasher_args["bootloader"], flasher_args["app"]):
        name = Path(part["file"]).name
        shutil.copyfile(build / part["file"], built / name)
        parts[name] = int(part["offset"], 16)
    firmware = Firmware(version, parts, {name: _sha256(built / name) for name in parts})
    (built / _RECORD).write_text(json.dumps(asdict(firmware), indent=2) + "\n", "utf-8")
    return firmware


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
