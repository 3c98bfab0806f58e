"""Puts a build on a board. Every check that can be made comes before the first write."""

import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock

from oidocli import console
from oidocli.board import firmware, ports, virtual
from oidocli.board.client import connect
from oidocli.board.esp_idf import GET_ESP_IDF
from oidocli.board.flasher import MEBIBYTE, Flasher, merge_parts
from oidocli.engine import ImageInfo, inspect_image
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.image.partitions import Partition
from oidocli.transcript import Transcript

FLASH_BAUD = 921_600
# The packages with less have quad PSRAM, which our firmware does not start.
OCTAL_PSRAM_BYTES = 8 * MEBIBYTE

# An application image: its headers, then esp_app_desc_t's magic word and, further on, the project.
_APP_HEAD = struct.Struct("<32xI44x32s")
_APP_MAGIC = 0xABCD5432

Confirm = Callable[[str], bool]


@dataclass(frozen=True)
class FlashReport:
    port: str
    image: ImageInfo
    written_bytes: int  # 0 when the board had it all already
    self_test: Transcript | None  # None where the board could not be asked


@dataclass(frozen=True)
class _Model:
    """What the model partition gets. The words are a part of their own, so they change alone."""

    image: bytes
    words: bytes
    settings: bytes  # for a partition of their own
    application_bytes: int  # the room to leave before it

    @classmethod
    def read(cls, build: Path, application_bytes: int) -> Self:
        if not (build / "model.bin").is_file():
            raise OidoError(f"{build} has no model.bin.", "Run `oido build`.")
        files = [build / name for name in ("model.bin", "words.bin", "settings.bin")]
        image, words, settings = (file.read_bytes() if file.is_file() else b"" for file in files)
        return cls(image, words, settings, application_bytes)

    @property
    def least_flash(self) -> int:
        return partitions.least_flash(len(self), self.application_bytes)

    @property
    def _words_offset(self) -> int:
        return partitions.words_offset(len(self.image))

    def __len__(self) -> int:
        return self._words_offset + len(self.words) if self.words else len(self.image)

    def parts(self, partition: Partition) -> dict[int, bytes]:
        # Erased bytes end the lists, and so retire any that the board had.
        words = (self.words + b"\xff" * 4)[: max(partition.size - self._words_offset, 0)]
        rest = {partition.offset + self._words_offset: words} if words else {}
        return {partition.offset: self.image} | rest

    def settings_part(self, table: list[Partition]) -> dict[int, bytes]:
        """Other firmware's table may have no place for them."""
        place = partitions.find_settings(table)
        return {place.offset: self.settings} if place and self.settings else {}


@dataclass(frozen=True)
class _Contents:
    """What a board holds."""

    table: list[Partition]
    application: str | None  # its project's name; None if blank, "" if it has no name

    @property
    def is_ours(self) -> bool:
        return self.application == firmware.PROJECT and bool(partitions.find_model(self.table))

    @property
    def is_foreign(self) -> bool:
        """Not so for our own table alone, which an interrupted flashing leaves."""
        if self.application is None:
            return bool(self.table) and not partitions.is_ours(self.table)
        return self.application != firmware.PROJECT


def flash(
    build: Path,
    port: str | None = None,
    *,
    model_only: bool = False,
    confirm: Confirm = lambda _question: False,
    baud: int = FLASH_BAUD,
    application_bytes: int = partitions.APP_BYTES,
) -> FlashReport:
    """Writes the build in a folder. `confirm` is asked before other firmware is replaced."""
    model = _Model.read(build, application_bytes)
    image = inspect_image(model.image)
    port = ports.port_to_flash(port)

    if port == ports.VIRTUAL:
        written, can_ask = _flash_virtual(model, model_only), True
    else:
        flasher = Flasher(port, baud)
        program = {} if model_only else firmware.read_parts(build / "firmware")
        written, is_ours = _flash_chip(flasher, model, image, program, model_only, confirm)
        can_ask = is_ours and flasher.can_reset
        if is_ours and not can_ask:
            console.note("This port cannot reset the chip. Press the board's RESET (EN) button.")
    ports.remember_flashed(port)
    return FlashReport(port, image, written, _self_test(port, image) if can_ask else None)


def merge(build: Path, output: Path, application_bytes: int = partitions.APP_BYTES) -> None:
    """One file for offset 0 of the smallest board that holds the build, or of a larger one."""
    model = _Model.read(build, application_bytes)
    program = firmware.read_parts(build / "firmware")
    merge_parts(program | _table_and_model(model, model.least_flash), model.least_flash, output)


def _flash_virtual(model: _Model, model_only: bool) -> int:
    """Its application is built into this package, so it needs no firmware."""
    file = virtual.flash_file()
    with FileLock(file.with_suffix(".lock")):
        old = file.read_bytes() if file.is_file() else b""
        if model_only:
            table = partitions.from_binary(old[partitions.TABLE_OFFSET :])
            parts = _model_part(ports.VIRTUAL, table, model)
        else:
            parts = _table_and_model(model, partitions.FLASH_BYTES)
        changed = {at: data for at, data in parts.items() if old[at : at + len(data)] != data}
        if changed:
            draft = file.with_suffix(".draft")
            draft.write_bytes(virtual.write_flash(old, changed))
            draft.replace(file)
    return sum(map(len, changed.values()))


def _flash_chip(
    flasher: Flasher,
    model: _Model,
    image: ImageInfo,
    program: dict[int, bytes],
    model_only: bool,
    confirm: Confirm,
) -> tuple[int, bool]:
    """Returns the bytes written, and whether the board now runs our firmware."""
    with console.progress("Checking the board"):
        chip = flasher.identify()
    try:
        chip.require_esp32s3(flasher.port)
        chip.require_psram(flasher.port, OCTAL_PSRAM_BYTES if program else image.external_bytes)
        contents = _read_contents(flasher)
        flash_bytes = None
        if program:
            chip.require_flash(flasher.port, model.least_flash)
            flash_bytes = min(chip.flash_bytes or 0, partitions.FLASH_BYTES)
            parts = program | _table_and_model(model, flash_bytes)
            _ask_before_replacing(flasher.port, contents, confirm)
        elif model_only or contents.is_ours:
            parts = _model_part(flasher.port, contents.table, model)
            chip.require_flash(flasher.port, max(at + len(data) for at, data in parts.items()))
            if not model_only:
                console.note("The build has no firmware, so the board keeps the one that it has.")
        else:
            raise OidoError(
                f"Neither the build nor the board on {flasher.port} has oido's firmware.",
                f"{GET_ESP_IDF} Then run `oido build` and flash again.",
            )
    except BaseException:  # Ctrl-C at the question too
        with suppress(OidoError):
            flasher.restart()  # untouched, and running as before
        raise
    written = flasher.write(parts, flash_bytes)
    flasher.restart()
    return written, bool(program) or contents.is_ours


def _read_contents(flasher: Flasher) -> _Contents:
    with console.progress("Reading the board's partition table"):
        table = partitions.from_binary(
            flasher.read(partitions.TABLE_OFFSET, partitions.TABLE_BYTES)
        )
        offsets = [part.offset for part in table if part.type == partitions.APP]
        head = flasher.read(min(offsets, default=partitions.APP_OFFSET), _APP_HEAD.size)
    if set(head) == {0xFF}:
        return _Contents(table, None)
    magic, project = _APP_HEAD.unpack(head)
    name = project.partition(b"\0")[0].decode(errors="replace")
    return _Contents(table, name if magic == _APP_MAGIC else "")


def _ask_before_replacing(port: str, contents: _Contents, confirm: Confirm) -> None:
    if contents.is_foreign:
        named = f" ({console.printable(contents.application)})" if contents.application else ""
        held = f"The board on {port} holds other firmware{named}"
        if not confirm(f"{held}. Replace it, and lose the data that it has stored?"):
            raise OidoError(f"{held}, so nothing was written.", "To replace it, add `--yes`.")


def _table_and_model(model: _Model, flash_bytes: int) -> dict[int, bytes]:
    table = partitions.layout(len(model), flash_bytes, model.application_bytes)
    parts = model.settings_part(table) | model.parts(table[-1])
    return {partitions.TABLE_OFFSET: partitions.to_binary(table)} | parts


def _model_part(port: str, table: list[Partition], model: _Model) -> dict[int, bytes]:
    partition = partitions.find_model(table)
    if partition is None:
        raise OidoError(
            f"The board on {port} has no data partition named {partitions.MODEL_NAME}.",
            "Flash without `--model-only`, or add that partition to your own firmware's table.",
        )
    if partition.size < len(model):
        raise OidoError(
            f"The model needs {len(model):,} bytes, and the board's {partitions.MODEL_NAME} "
            f"partition has {partition.size:,}.",
            "Make the partition larger, or build a smaller model.",
        )
    return model.settings_part(table) | model.parts(partition)


def _self_test(port: str, image: ImageInfo) -> Transcript | None:
    try:
        with console.progress("Testing the board"), connect(port, restarting=True) as board:
            board.require(image)
            return board.self_test()
    except ports.UnreachableError as error:  # as on a board with no reset circuit
        console.note(f"The flash is written and verified, but untested. {error}")
        return None
