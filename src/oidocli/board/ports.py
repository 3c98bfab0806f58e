"""Which port a command means, and what to do when a port will not open."""

import re
import sys

from serial.tools import list_ports

from oidocli.errors import OidoError
from oidocli.paths import state_dir

VIRTUAL = "virtual"

NATIVE_USB = (0x303A, 0x1001)  # the chip's own USB-Serial/JTAG
BRIDGES = {
    (0x10C4, 0xEA60),  # CP2102, CP2102N
    (0x1A86, 0x7523),  # CH340
    (0x1A86, 0x55D3),  # CH343
    (0x1A86, 0x55D4),  # CH9102
    (0x0403, 0x6001),  # FT232R
    (0x0403, 0x6015),  # FT231X
}

_PLUG_IN = "Plug the board in with a cable that carries data"


class UnreachableError(OidoError):
    """No board can be asked anything on a port."""


def attached() -> list[str]:
    """The ports that look like a board's. None is opened: USB ids are all that is known of them."""
    known = {NATIVE_USB, *BRIDGES}
    return sorted(port.device for port in list_ports.comports() if (port.vid, port.pid) in known)


def is_native_usb(name: str) -> bool:
    return any(
        port.device == name and (port.vid, port.pid) == NATIVE_USB for port in list_ports.comports()
    )


def port_to_flash(named: str | None) -> str:
    """Never a guess among several: flashing overwrites what a board holds."""
    if named:
        return named
    ports = attached()
    if not ports:
        raise OidoError(
            "No board is attached.",
            f"{_PLUG_IN}, name its port, or try without one: `oido flash {VIRTUAL}`.",
        )
    if len(ports) > 1:
        raise _several(ports, f"oido flash {ports[0]}")
    return ports[0]


def port_to_use(named: str | None) -> str:
    """The one board attached, else the port last flashed. A real board beats the virtual one."""
    if named:
        return named
    ports, last = attached(), _last_flashed()
    if len(ports) == 1:
        return ports[0]
    if ports and (last is None or last == VIRTUAL):
        raise _several(ports, f"--port {ports[0]}")
    if last is None:
        raise OidoError(
            "No board is attached, and none has been flashed.",
            f"{_PLUG_IN} and run `oido flash`, or run `oido flash {VIRTUAL}`.",
        )
    return last


def remember_flashed(port: str) -> None:
    (state_dir() / "last-port").write_text(port, "utf-8")


def cannot_open(port: str, detail: str) -> UnreachableError:
    """Matches the system's words, as pyserial or esptool passes them on, to the cure."""
    if re.search(r"Errno (11|16|35)\]|exclusively lock|Access is denied|PermissionError", detail):
        return UnreachableError(
            f"{port} is in use.", "Close the serial monitor or program that has it."
        )
    if "Errno 13]" in detail:
        return UnreachableError(
            f"You have no permission to open {port}.",
            "Run `sudo usermod -aG dialout $USER` (the group is uucp on Arch), and log in again."
            if sys.platform == "linux"
            else "Give your account access to the port.",
        )
    ports = attached()
    found = f"Boards are attached at: {', '.join(ports)}." if ports else f"{_PLUG_IN}."
    if re.search(r"Errno 2\]|FileNotFoundError", detail):
        return UnreachableError(f"There is no port {port}.", found)
    return UnreachableError(f"{port} cannot be opened as a serial port ({detail.strip()}).", found)


def _last_flashed() -> str | None:
    record = state_dir() / "last-port"
    return (record.read_text("utf-8") or None) if record.is_file() else None


def _several(ports: list[str], example: str) -> OidoError:
    return OidoError(
        f"Several ports could be the board: {', '.join(ports)}.", f"Name one, as in `{example}`."
    )
