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
from oidocli.errors import OidoError

MEBIBYTE = 1024 * 1024


@dataclass(frozen=True)
class Chip:
    name: str
    flash_bytes: int | None
    psram_bytes: int | None  # esptool sees only PSRAM inside the chip's package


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

            files = []
            for offset, data in sorted(parts.items()):
                file = Path(folder, f"{offset:x}.bin")
                file.write_bytes(data)
                files += [hex(offset), str(file)]
            size = f"{flash_bytes // MEBIBYTE}MB" if flash_bytes else "keep"
            command = ["--baud", str(self.baud), "write-flash", "--skip-flashed"]
            command += ["--flash-size", size, *files]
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
        # Its own ESPTOOL_* variables could ask for a chip, or for writing without verifying.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ESPTOOL_")}
        environment |= {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "NO_COLOR": "1"}
        lines = []
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "esptool", *options, *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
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
