"""Builds firmware/ with the user's ESP-IDF, once: one firmware runs every profile."""

import hashlib
import json
import shutil
import subprocess
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from oidocli import console, prebuilt
from oidocli.board import esp_idf
from oidocli.board.esp_idf import EspIdf, EspIdfMissingError
from oidocli.errors import OidoError
from oidocli.paths import cache_dir

PROJECT = "oido"  # as in firmware/CMakeLists.txt

_RECORD = "firmware.json"


@dataclass(frozen=True)
class Firmware:
    esp_idf: str  # the version that built it
    parts: dict[str, int]  # each file's offset in flash
    sha256: dict[str, str]


def at_hand() -> tuple[Path, Firmware] | None:
    """From an earlier build or from the package, unless this terminal asks for another ESP-IDF."""
    asked = None
    with suppress(EspIdfMissingError):
        asked = esp_idf.in_terminal().version
    for folder in (_cached(prebuilt.firmware_sources()), prebuilt.place("firmware")):
        if (firmware := _load(folder)) and asked in (None, firmware.esp_idf):
            return folder, firmware
    return None


def build_firmware(output: Path) -> Firmware:
    """Fills a folder with what `read_parts` reads. What was built once needs no ESP-IDF again."""
    home = cache_dir() / "firmware"
    home.mkdir(exist_ok=True)
    with FileLock(home / "lock"):
        if found := at_hand():
            built, firmware = found
        else:
            sources, toolchain = prebuilt.firmware_sources(), esp_idf.find()
            built = _cached(sources)
            firmware = _collect(_compile(toolchain, sources, home), built, toolchain.version)
        # File by file, so that a read-only package's permissions are not copied too.
        output.mkdir(parents=True, exist_ok=True)
        for name in (*firmware.parts, _RECORD):
            shutil.copyfile(built / name, output / name)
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


def _cached(sources: dict[str, bytes]) -> Path:
    return cache_dir() / "firmware" / prebuilt.fingerprint(sources)


def _compile(toolchain: EspIdf, sources: dict[str, bytes], home: Path) -> Path:
    """Builds a copy, since an installed package may be read-only. Returns the build folder."""
    # Kept for each ESP-IDF, so that a change to our sources does not rebuild all of its own.
    key = hashlib.sha256(str(toolchain).encode()).hexdigest()[:8]
    project, build, log = home / "project", home / f"build-{key}", home / "build.log"
    if project.exists():
        shutil.rmtree(project)
    for name, data in sources.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(data)

    command, environment = toolchain.invocation(home)
    with log.open("wb") as file, console.progress(f"Building with {toolchain}"):
        done = subprocess.run(
            [*command, "-C", project.name, "-B", build.name, "reconfigure", "build"],
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.STDOUT,
            env=environment,
        )
    if done.returncode != 0:
        (build / "CMakeCache.txt").unlink(missing_ok=True)  # it may remember the fault
        raise OidoError(
            f"ESP-IDF {toolchain.version} could not build the firmware. Its output is in {log}.",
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
