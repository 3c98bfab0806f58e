"""Puts a build on a board. Every check that can be made comes before the first write."""

import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from oidocli import console
from oidocli.board import firmware, ports, virtual
from oidocli.board.client import connect
from oidocli.board.diagnosis import N16R8
from oidocli.board.esp_idf import GET_ESP_IDF
from oidocli.board.flasher import MEBIBYTE, Chip, Flasher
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
            ours = [partitions.layout(0, size) for size in partitions.FLASH_SIZES]
            return self.table not in [[], *ours]
        return self.application != firmware.PROJECT


def flash(
    build: Path,
    port: str | None = None,
    *,
    model_only: bool = False,
    confirm: Confirm = lambda _question: False,
    baud: int = FLASH_BAUD,
) -> FlashReport:
    """Writes the build in a folder. `confirm` is asked before other firmware is replaced."""
    if not (build / "model.bin").is_file():
        raise OidoError(f"{build} has no model.bin.", "Run `oido build`.")
    words = build / "words.bin"
    model = _Model(
        (build / "model.bin").read_bytes(), words.read_bytes() if words.is_file() else b""
    )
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
        _check_chip(flasher.port, chip, OCTAL_PSRAM_BYTES if program else image.external_bytes)
        contents = _read_contents(flasher)
        flash_bytes = None
        if program:
            _check_flash_size(flasher.port, chip, partitions.least_flash(len(model)))
            flash_bytes = min(chip.flash_bytes or 0, partitions.FLASH_BYTES)
            parts = program | _table_and_model(model, flash_bytes)
            _ask_before_replacing(flasher.port, contents, confirm)
        elif model_only or contents.is_ours:
            parts = _model_part(flasher.port, contents.table, model)
            _check_flash_size(flasher.port, chip, min(parts) + len(model))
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


def _check_chip(port: str, chip: Chip, psram_needed: int) -> None:
    if chip.name != "ESP32-S3":
        raise OidoError(f"The chip on {port} is {chip.name}, and oido needs an ESP32-S3.", N16R8)
    if chip.psram_bytes is not None and chip.psram_bytes < psram_needed:
        needs, has = -(-psram_needed // MEBIBYTE), chip.psram_bytes // MEBIBYTE
        raise OidoError(f"This build needs {needs} MB of PSRAM, and {port} has {has} MB.", N16R8)


def _check_flash_size(port: str, chip: Chip, needed: int) -> None:
    if chip.flash_bytes is None:
        raise OidoError(
            f"The flash chip on {port} does not give its size.",
            "Disconnect anything wired to GPIO26 to GPIO37, and try again.",
        )
    if chip.flash_bytes < needed:
        needs, has = -(-needed // MEBIBYTE), chip.flash_bytes // MEBIBYTE
        raise OidoError(f"This build needs {needs} MB of flash, and {port} has {has} MB.", N16R8)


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
    table = partitions.layout(len(model), flash_bytes)
    return {partitions.TABLE_OFFSET: partitions.to_binary(table)} | model.parts(table[-1])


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
    return model.parts(partition)


def _self_test(port: str, image: ImageInfo) -> Transcript | None:
    try:
        with console.progress("Testing the board"), connect(port, restarting=True) as board:
            board.require(image)
            return board.self_test()
    except ports.UnreachableError as error:  # as on a board with no reset circuit
        console.note(f"The flash is written and verified, but untested. {error}")
        return None
