"""A cable between the client and a virtual board, on loopback, that tests can tamper with."""

import random
import select
import socket
import threading
from contextlib import suppress

from board.test_frames import decode, encode

from oidocli.board import virtual
from oidocli.engine import KERNELS
from oidocli.image import partitions
from oidocli.native.application import ffi, lib

BOOT_TEXT = b"ESP-ROM:esp32s3-20210327\r\nrst:0x1 (POWERON),boot:0x8 (SPI_FAST_FLASH_BOOT)\r\n"


def flash_with(model):
    table = partitions.to_binary(partitions.layout())
    return virtual.write_flash(
        b"", {partitions.TABLE_OFFSET: table, partitions.MODEL_OFFSET: model}
    )


class Wire:
    """`to_board` and `to_host` may change what passes. Setting `board` is a reset."""

    def __init__(self, board, to_board=bytes, to_host=bytes):
        self.board, self.to_board, self.to_host = board, to_board, to_host
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._open = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self):
        self._open = False
        self._thread.join()
        self._listener.close()

    def _run(self):
        while self._open:
            if select.select([self._listener], [], [], 0.02)[0]:
                with suppress(ConnectionError), self._listener.accept()[0] as host:
                    while self._open:
                        self._relay(host, self.board)

    def _relay(self, host, board):
        with socket.create_connection(("127.0.0.1", int(board.url.rpartition(":")[2]))) as far:
            for end in (host, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self._open and self.board is board:
                for end in select.select([host, far], [], [], 0.02)[0]:
                    data = end.recv(65536)
                    if not data:
                        raise ConnectionError
                    if end is host:
                        far.sendall(self.to_board(data))
                    else:
                        host.sendall(self.to_host(data))


def reporting_fallen(*kernels):
    """For `Wire.to_host`: the board says that these kernels failed their check."""
    offset, pending = ffi.offsetof("message_info", "image", "fallen_kernels"), bytearray()
    bits = sum(1 << KERNELS.index(name) for name in kernels).to_bytes(4, "little")

    def rewrite(data):
        pending.extend(data)
        end = pending.rfind(0) + 1
        messages = decode(bytes(pending[:end]))
        del pending[:end]
        return b"".join(
            encode(m[:offset] + bits + m[offset + 4 :] if m[0] == lib.MESSAGE_INFO else m)
            for m in messages
        )

    return rewrite


class Faults:
    """Drops, flips, repeats, delays and adds bytes, once in every `spacing` on average."""

    def __init__(self, seed, spacing):
        self._random, self._spacing = random.Random(seed), spacing
        self._next = self._random.randrange(2 * spacing)
        self._held = b""
        self.count = 0

    def __call__(self, data):
        out, self._held = bytearray(self._held), b""
        for index, byte in enumerate(data):
            out.append(byte)
            self._next -= 1
            if self._next >= 0:
                continue
            self._next = self._random.randrange(2 * self._spacing)
            self.count += 1
            match self._random.choice(["drop", "burst", "flip", "repeat", "text", "delay"]):
                case "drop":
                    del out[-1]
                case "burst":
                    del out[-64:]
                case "flip":
                    out[-1] ^= 1 << self._random.randrange(8)
                case "repeat":
                    out *= 2
                case "text":
                    out += BOOT_TEXT
                case "delay":
                    self._held = data[index + 1 :]
                    break
        return bytes(out)
