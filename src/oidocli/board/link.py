"""Messages over a serial port. Their layout and their framing are the firmware's own C."""

import secrets
import sys
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import serial

from oidocli.board import ports
from oidocli.errors import OidoError
from oidocli.native.application import ffi, lib

REPLY_SECONDS = 0.25  # a request with no reply by then is sent again
SILENCE_SECONDS = 5.0  # a board answers even while it computes, so this long means that it is gone
REAPPEAR_SECONDS = 5.0  # the chip's own USB port vanishes whenever the chip restarts
READ_SECONDS = 0.01


class PortLostError(ports.UnreachableError):
    def __init__(self, port: str) -> None:
        super().__init__(
            f"The port {port} went away.",
            "Check the cable, use a USB socket that gives enough power, and try again.",
        )


class SilenceError(ports.UnreachableError):
    def __init__(self, port: str) -> None:
        super().__init__(
            f"The board on {port} does not answer.",
            "Press its RESET (EN) button without holding BOOT, and try again. "
            "If it still does not answer, run `oido flash`.",
        )


def other_version(port: str) -> OidoError:
    return OidoError(
        f"The board on {port} has the firmware of another version of oido.",
        "Run `oido build` with ESP-IDF, then `oido flash`.",
    )


def unpack(kind: str, data: bytes | bytearray) -> Any:
    """A copy of the C struct that `data` starts with."""
    struct = ffi.new(f"{kind} *")
    size = ffi.sizeof(kind)
    ffi.buffer(struct)[:] = bytes(data[:size])
    return struct


@dataclass(frozen=True)
class Reply:
    type: int
    tag: int
    data: bytes  # the whole message


class Link:
    """Opens its port at first use, and again after losing it."""

    def __init__(self, name: str, url: str, *, restarting: bool = False) -> None:
        self.name = name
        self._url = url
        self._restarting = restarting
        self._port: serial.Serial | None = None
        self._tag = secrets.randbits(16)
        self._frame = ffi.new("uint8_t[]", lib.FRAME_BYTES)
        self._decoder = ffi.new("frame_decoder *")
        self._replies: deque[Reply] = deque()
        self._silent_seconds = 0.0

    def send(self, kind: int, request: Any, data: bytes = b"") -> int:
        """Fills in the request's header, and returns the tag that its reply will carry."""
        self._tag = (self._tag + 1) % 0x10000
        ffi.cast("message_header *", request)[0] = (kind, lib.PROTOCOL_VERSION, self._tag)
        message = bytes(ffi.buffer(request)) + data
        length = lib.frame_encode(message, len(message), self._frame)
        try:
            self._opened().write(ffi.buffer(self._frame, length)[:])
        except serial.SerialTimeoutException:
            raise SilenceError(self.name) from None
        except OSError as error:
            raise self._lost() from error
        return self._tag

    def receive(self) -> Reply | None:
        """The next reply, or None if it is time to ask again."""
        deadline = time.monotonic() + REPLY_SECONDS
        while not self._replies and time.monotonic() < deadline:
            port = self._opened()
            try:
                # A socket never says how much waits, so ask for the rest of the shortest reply.
                due = ffi.sizeof("message_progress") + lib.FRAME_CRC_BYTES - self._decoder.filled
                if self._decoder.filled and self._decoder.message[0] == lib.MESSAGE_AUDIO:
                    due += lib.PROTOCOL_DATA_BYTES - ffi.sizeof("message_progress")  # mostly full
                self._decode(port.read(max(port.in_waiting, due, 1)))
            except OSError as error:
                raise self._lost() from error
        if self._replies:
            self._silent_seconds = 0
            return self._replies.popleft()
        self._silent_seconds += REPLY_SECONDS
        if self._silent_seconds >= SILENCE_SECONDS:
            self._silent_seconds = 0
            raise SilenceError(self.name)
        return None

    def ask(self, kind: int, request: Any) -> Reply:
        """Repeats a request until it is answered."""
        tags = set()
        while True:
            tags.add(self.send(kind, request))
            while reply := self.receive():
                if reply.tag in tags:
                    return reply

    def close(self) -> None:
        if self._port:
            port, self._port = self._port, None
            port.close()

    def _decode(self, data: bytes) -> None:
        while data:
            data = data[lib.frame_decode(self._decoder, data, len(data)) :]
            if self._decoder.message_bytes < ffi.sizeof("message_header"):
                continue
            message = ffi.buffer(self._decoder.message, self._decoder.message_bytes)[:]
            header = unpack("message_header", message)
            if header.type < lib.MESSAGE_REFUSED:
                continue  # an echo
            if header.type == lib.MESSAGE_REFUSED or header.version != lib.PROTOCOL_VERSION:
                raise other_version(self.name)
            self._replies.append(Reply(header.type, header.tag, message))

    def _opened(self) -> serial.Serial:
        if not self._port:
            deadline = time.monotonic() + (REAPPEAR_SECONDS if self._restarting else 0)
            while not self._port:
                try:
                    self._port = _open_without_reset(self._url)
                except (OSError, ValueError) as error:
                    if time.monotonic() >= deadline:
                        raise ports.cannot_open(self.name, str(error)) from error
                    time.sleep(0.1)
        return self._port

    def _lost(self) -> OidoError:
        self.close()
        self._restarting = True
        return PortLostError(self.name)


def _open_without_reset(url: str) -> serial.Serial:
    port = serial.serial_for_url(
        url, lib.PROTOCOL_BAUD, timeout=READ_SECONDS, exclusive=True, do_not_open=True
    )
    if not url.startswith("rfc2217://"):  # which refuses to have one
        port.write_timeout = SILENCE_SECONDS
    # RTS on while DTR is off resets the chip. Linux and macOS turn both on as they open a port, and
    # pyserial would turn DTR off first, so there both stay on. On Windows both stay off.
    port.dtr = port.rts = sys.platform != "win32"
    port.open()
    return port
