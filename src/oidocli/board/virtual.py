"""The firmware's application, run on this computer from a flash image, behind a loopback socket."""

import select
import socket
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from oidocli.board.link import unpack
from oidocli.board.ports import VIRTUAL
from oidocli.engine import EXTERNAL_BYTES, INTERNAL_BYTES, Samples, aligned, aligned_image
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.native.application import ffi, lib
from oidocli.paths import state_dir

RECEIVE_BYTES = 4096
STOP_CHECK_SECONDS = 0.02


def flash_file() -> Path:
    return state_dir() / "virtual-flash.bin"


def write_flash(flash: bytes, parts: Mapping[int, bytes]) -> bytes:
    """`flash` with each part at its offset. Flash that was never written reads as 0xFF."""
    memory = bytearray(flash.ljust(partitions.FLASH_BYTES, b"\xff"))
    for offset, data in parts.items():
        memory[offset : offset + len(data)] = data
    return bytes(memory)


class VirtualBoard:
    """Runs until closed, with a thread for each of the chip's cores."""

    def __init__(
        self,
        flash: bytes,
        internal_bytes: int = INTERNAL_BYTES,
        external_bytes: int = EXTERNAL_BYTES,
        *,
        listens: bool = False,
        **port_fields: Any,
    ) -> None:
        """`port_fields` set other members of the C `app_port`. Unless it `listens`, the board has
        no microphone, whatever its settings say."""
        self._memory: list[Any] = [port_fields]  # all that the application points into
        port = ffi.new("app_port *", {"receive_bytes": RECEIVE_BYTES, **port_fields})
        port.internal = (self._keep(aligned(internal_bytes)), internal_bytes)
        port.external = (self._keep(aligned(external_bytes)), external_bytes)
        table = partitions.from_binary(
            flash[partitions.TABLE_OFFSET : partitions.TABLE_OFFSET + partitions.TABLE_BYTES]
        )
        if model := partitions.find_model(table):
            mapped = aligned_image(flash[model.offset : model.end])
            port.model, port.model_bytes = self._keep(mapped), len(mapped)
        port.microphone = lib.MICROPHONE_NONE
        self.pin_changes: deque[tuple[int, bool]] = deque()
        if listens:
            self._wire(port, flash, partitions.find_settings(table))
        self._app = lib.app_create(self._keep(aligned(lib.app_state_bytes())), port)
        self._link = ffi.new("app_link *")

        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._running = True
        self._news = threading.Event()
        self._cores = [threading.Thread(target=f, daemon=True) for f in (self._serve, self._work)]
        for core in self._cores:
            core.start()

    @classmethod
    def from_saved_flash(cls, *, listens: bool = False) -> Self:
        if not flash_file().is_file():
            raise OidoError("The virtual board is blank.", f"Run `oido flash {VIRTUAL}`.")
        return cls(flash_file().read_bytes(), listens=listens)

    @property
    def room(self) -> int:
        """How many samples the board can hear now without loss."""
        return int(lib.app_room(self._app))

    def hear(self, samples: Samples, slot: int = 0) -> None:
        """As a microphone gives them, at a level that the board's gain brings back to theirs."""
        frames = np.zeros((len(samples), 2), np.int32)
        frames[:, slot] = samples.astype(np.int32) << (16 - self._settings.gain_bits)
        lib.app_hear(self._app, ffi.from_buffer("int32_t[]", frames), len(frames))
        self._news.set()

    def close(self) -> None:
        self._running = False
        for core in self._cores:
            core.join()
        self._listener.close()

    def _wire(self, port: Any, flash: bytes, partition: partitions.Partition | None) -> None:
        port.microphone = lib.MICROPHONE_NO_SETTINGS
        if partition is None:
            return
        self._settings = unpack("board_settings", flash[partition.offset : partition.end])
        if lib.settings_are_sound(self._settings):
            has_none = self._settings.clock == lib.NO_PIN
            port.settings = self._settings
            port.microphone = lib.MICROPHONE_NONE if has_none else lib.MICROPHONE_ON
            changes = self.pin_changes
            port.set_pin = self._set_pin = ffi.callback(
                "void(uint32_t, bool)", lambda pin, high: changes.append((pin, bool(high)))
            )

    def _keep(self, memory: Any) -> Any:
        self._memory.append(ffi.from_buffer(memory))
        return self._memory[-1]

    def _work(self) -> None:
        while self._running:
            if not lib.app_work(self._app):
                self._news.wait(STOP_CHECK_SECONDS)
                self._news.clear()

    def _serve(self) -> None:
        """One host at a time, as on a serial port. The application outlives each."""
        while self._readable(self._listener):
            with suppress(ConnectionError), self._listener.accept()[0] as host:
                host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while self._readable(host) and (data := host.recv(RECEIVE_BYTES)):
                    while data:
                        data = data[lib.app_receive(self._app, self._link, data, len(data)) :]
                        host.sendall(ffi.buffer(self._link.reply, self._link.reply_bytes))
                    self._news.set()

    def _readable(self, source: socket.socket) -> bool:
        while self._running:
            lib.app_attend(self._app, int(time.monotonic() * 1000) % (1 << 32))
            if select.select([source], [], [], STOP_CHECK_SECONDS)[0]:
                return True
        return False
