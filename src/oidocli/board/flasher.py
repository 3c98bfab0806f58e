"""esptool, run as a program of its own: its licence, the GPL, then stays its own too."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from oidocli import console
from oidocli.board import ports
from oidocli.board.diagnosis import N16R8
from oidocli.errors import OidoError

MEBIBYTE = 1024 * 1024

_ESPTOOL = (sys.executable, "-P", "-m", "esptool")


@dataclass(frozen=True)
class Chip:
    name: str
    flash_bytes: int | None
    psram_bytes: int | None  # esptool sees only PSRAM inside the chip's package

    def require_esp32s3(self, port: str) -> None:
        if self.name != "ESP32-S3":
            problem = f"The chip on {port} is {self.name}, and oido needs an ESP32-S3."
            raise OidoError(problem, N16R8)

    def require_flash(self, port: str, needed: int) -> None:
        if self.flash_bytes is None:
            raise OidoError(
                f"The flash chip on {port} does not give its size.",
                "Disconnect anything wired to GPIO26 to GPIO37, and try again.",
            )
        _require("flash", port, self.flash_bytes, needed)

    def require_psram(self, port: str, needed: int) -> None:
        if self.psram_bytes is not None:
            _require("PSRAM", port, self.psram_bytes, needed)


def _require(memory: str, port: str, size: int, needed: int) -> None:
    if size < needed:
        needs, has = -(-needed // MEBIBYTE), size // MEBIBYTE
        raise OidoError(f"This build needs {needs} MB of {memory}, and {port} has {has} MB.", N16R8)


def merge_parts(parts: Mapping[int, bytes], flash_bytes: int, output: Path) -> None:
    """With the flash size put into the bootloader's header, as `Flasher.write` does."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*_ESPTOOL, "--chip", "esp32s3", "merge-bin", "--output", str(output)]
        command += ["--flash-size", f"{flash_bytes // MEBIBYTE}MB", *_as_files(parts, folder)]
        done = subprocess.run(command, env=_environment(), capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        cause = (done.stdout + done.stderr).strip().rpartition("\n")[2]
        raise OidoError(f"esptool could not write {output}: {cause}", "Check the free space.")


def _as_files(parts: Mapping[int, bytes], folder: str) -> list[str]:
    """Each offset, then its file."""
    arguments = []
    for offset, data in sorted(parts.items()):
        file = Path(folder, f"{offset:x}.bin")
        file.write_bytes(data)
        arguments += [hex(offset), str(file)]
    return arguments


def _environment() -> dict[str, str]:
    """Its own ESPTOOL_* variables could ask for a chip, or for writing without verifying."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ESPTOOL_")}
    return kept | {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"}


class Flasher:
    """Every step but `restart` leaves the chip in its bootloader, ready for the next."""

    def __init__(self, port: str, baud: int) -> None:
        self.port = port
        self.baud = baud
        self.can_reset = not port.startswith("socket://")  # which has no DTR or RTS

    def identify(self) -> Chip:
        output = self._run("flash-id")
        name = re.search(r"Connected to (\S+)", output)
        flash = re.search(r"Detected flash size: (\d+)MB", output)
        psram = re.search(r"Embedded PSRAM (\d+)MB", output)
        return Chip(
            name[1] if name else "an unknown chip",
            int(flash[1]) * MEBIBYTE if flash else None,
            int(psram[1]) * MEBIBYTE if psram else None,
        )

    def read(self, offset: int, size: int) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "read.bin")
            self._run("read-flash", hex(offset), hex(size), str(file))
            return file.read_bytes()

    def write(self, parts: Mapping[int, bytes], flash_bytes: int | None = None) -> int:
        """Writes and verifies the parts that differ from the flash. Returns their size.

        `flash_bytes` goes into the bootloader's header: ESP-IDF aborts if the chip has less.
        """
        total, shown = sum(map(len, parts.values())), 0
        with (
            tempfile.TemporaryDirectory() as folder,
            console.progress("Flashing", total) as advance,
        ):

            def show_progress(line: str) -> None:
                nonlocal shown
                if match := re.search(r"Writing at (0x[0-9a-f]+)", line):
                    address = int(match[1], 16)
                    done = sum(min(max(address - at, 0), len(data)) for at, data in parts.items())
                    advance(done - shown)
                    shown = done

            size = f"{flash_bytes // MEBIBYTE}MB" if flash_bytes else "keep"
            command = ["--baud", str(self.baud), "write-flash", "--skip-flashed"]
            command += ["--flash-size", size, *_as_files(parts, folder)]
            output = self._run(*command, on_line=show_progress)
        return sum(int(size) for size in re.findall(r"Wrote (\d+) bytes", output))

    def restart(self) -> None:
        """Starts the firmware."""
        if self.can_reset:
            # On the chip's own USB port, a plain reset cannot leave a download mode that the BOOT
            # button began. The watchdog's can.
            after = "watchdog-reset" if ports.is_native_usb(self.port) else "hard-reset"
            self._run("--no-stub", "read-mac", after=after)

    def _run(
        self, *command: str, after: str = "no-reset", on_line: Callable[[str], None] | None = None
    ) -> str:
        before = "default-reset" if self.can_reset else "no-reset"
        options = [f"--port={self.port}", "--before", before, "--after", after]
        lines = []
        with subprocess.Popen(
            [*_ESPTOOL, *options, *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=_environment(),
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                for line in process.stdout or ():
                    lines.append(line)
                    if on_line:
                        on_line(line)
            except BaseException:
                process.kill()
                raise
        if process.returncode != 0:
            raise self._explain("".join(lines))
        return "".join(lines)

    def _explain(self, output: str) -> OidoError:
        fatal = re.search(r"error occurred: (.*)", output, re.DOTALL)
        detail = " ".join((fatal[1] if fatal else output.strip().rpartition("\n")[2]).split())
        if "Could not open" in detail or "invalid URL" in detail:
            reason = re.search(r"exist\. \((.*)\)", detail)
            return ports.cannot_open(self.port, reason[1] if reason else detail)
        if "Connected to" not in output:
            return OidoError(
                f"The chip on {self.port} did not enter its bootloader.",
                "Hold its BOOT button, press and release RESET (EN), release BOOT, and try again.",
            )
        cause = re.split(r"\.(?: |$)", detail)[0]
        return OidoError(
            f"esptool failed on {self.port}: {cause}.",
            "Flashing again mends a half-written board. If it keeps failing, try another cable, "
            "or `--baud 115200`.",
        )
