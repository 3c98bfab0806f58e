"""ESP-IDF's partition table: the CSV that people read, and the binary that the bootloader reads."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

from oidocli.errors import OidoError
from oidocli.native.application import ffi, lib
from oidocli.profile.names import APPLICATION_KIB

FLASH_BYTES = 16 * 1024 * 1024
FLASH_SIZES = (FLASH_BYTES // 2, FLASH_BYTES)  # the bootloader refuses a table past the chip's end
TABLE_OFFSET = 0x8000
TABLE_BYTES = 0xC00
SETTINGS_OFFSET = 0x9000
SETTINGS_BYTES = 0x1000
SETTINGS_NAME: str = ffi.string(lib.SETTINGS_PARTITION).decode()
APP_OFFSET = 0x10000
APP_BYTES = APPLICATION_KIB * 1024
MODEL_OFFSET = APP_OFFSET + APP_BYTES  # unless a profile gives the application more
MODEL_NAME: str = ffi.string(lib.OIDO_PARTITION).decode()

APP, DATA = 0x00, 0x01
FACTORY, UNDEFINED = 0x00, 0x06
_NAMES = {(APP, FACTORY): "app, factory", (DATA, UNDEFINED): "data, undefined"}

_ENTRY = struct.Struct("<2sBBII16sI")  # magic, type, subtype, offset, size, name, flags
_ENTRY_MAGIC = b"\xaa\x50"
_MD5_PREFIX = b"\xeb\xeb" + b"\xff" * 14


@dataclass(frozen=True)
class Partition:
    name: str
    type: int
    subtype: int
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


def words_offset(image_bytes: int) -> int:
    """In the model's partition."""
    return image_bytes + -image_bytes % int(lib.OIDO_SECTOR_BYTES)


def least_flash(model_bytes: int, app_bytes: int = APP_BYTES) -> int:
    end = APP_OFFSET + app_bytes + model_bytes
    return next((size for size in FLASH_SIZES if end <= size), FLASH_BYTES)


def layout(
    model_bytes: int = 0, flash_bytes: int = FLASH_BYTES, app_bytes: int = APP_BYTES
) -> list[Partition]:
    """The model gets all the flash after the application, so one table serves every profile."""
    room = flash_bytes - APP_OFFSET - app_bytes
    if model_bytes > room:
        raise OidoError(
            f"The model image is {model_bytes:,} bytes, and a board with {flash_bytes >> 20} MB "
            f"has room for {room:,}.",
            "Lower the profile's `application_kib`, or build a smaller model."
            if app_bytes > APP_BYTES
            else "Build a smaller model.",
        )
    return [
        Partition(SETTINGS_NAME, DATA, UNDEFINED, SETTINGS_OFFSET, SETTINGS_BYTES),
        Partition("factory", APP, FACTORY, APP_OFFSET, app_bytes),
        Partition(MODEL_NAME, DATA, UNDEFINED, APP_OFFSET + app_bytes, room),
    ]


def is_ours(table: Sequence[Partition]) -> bool:
    """Whether `layout` gives it."""
    return [replace(part, offset=0, size=0) for part in table] == [
        replace(part, offset=0, size=0) for part in layout()
    ]


def find_model(table: Sequence[Partition]) -> Partition | None:
    return next((part for part in table if (part.type, part.name) == (DATA, MODEL_NAME)), None)


def find_settings(table: Sequence[Partition]) -> Partition | None:
    return next((part for part in table if (part.type, part.name) == (DATA, SETTINGS_NAME)), None)


def to_csv(table: Sequence[Partition]) -> str:
    return "# Name, Type, SubType, Offset, Size, Flags\n" + "".join(
        f"{part.name}, {_NAMES[part.type, part.subtype]}, {part.offset:#x}, {part.size:#x},\n"
        for part in table
    )


def to_binary(table: Sequence[Partition]) -> bytes:
    entries = b"".join(
        _ENTRY.pack(
            _ENTRY_MAGIC, part.type, part.subtype, part.offset, part.size, part.name.encode(), 0
        )
        for part in table
    )
    return (entries + _md5_row(entries)).ljust(TABLE_BYTES, b"\xff")


def from_binary(data: bytes) -> list[Partition]:
    """Reads any project's table. Erased or damaged flash gives an empty one."""
    table: list[Partition] = []
    for start in range(0, min(len(data), TABLE_BYTES) - _ENTRY.size + 1, _ENTRY.size):
        row = data[start : start + _ENTRY.size]
        magic, kind, subtype, offset, size, name, _flags = _ENTRY.unpack(row)
        if magic != _ENTRY_MAGIC:  # the checksum is optional
            return table if row in (_md5_row(data[:start]), b"\xff" * _ENTRY.size) else []
        label = name.partition(b"\0")[0].decode(errors="replace")
        table.append(Partition(label, kind, subtype, offset, size))
    return []


def _md5_row(entries: bytes) -> bytes:
    return _MD5_PREFIX + hashlib.md5(entries, usedforsecurity=False).digest()
