"""`oido doctor`: each thing between this computer and live text, in turn, with its fix."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Literal

from oidocli import console, prebuilt
from oidocli.board import diagnosis, esp_idf, firmware, ports
from oidocli.board.client import Board, connect
from oidocli.board.flash import FLASH_BAUD, OCTAL_PSRAM_BYTES
from oidocli.board.flasher import MEBIBYTE, Flasher
from oidocli.board.link import SilenceError
from oidocli.board.live import NoMicrophoneError
from oidocli.engine import inspect_image
from oidocli.errors import OidoError
from oidocli.image import partitions
from oidocli.paths import cache_dir
from oidocli.pipeline.folder import Build
from oidocli.simulator.toolchain import find_tools

Verdict = Literal["ok", "warning", "failed"]  # a warning is about something that one can do without


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str
    fix: str | None = None


def examine(port: str | None, profile: str | None) -> Iterator[Finding]:
    """Writes nothing. Checks that depend on a failed one are left out."""
    yield _try("firmware tools", _firmware_tools, at_worst="warning")
    yield _try("simulator tools", _simulator_tools, at_worst="warning")
    yield (found := _try("build", lambda: _describe(Build.find(profile))))
    build = Build.find(profile) if found.verdict == "ok" else None
    try:
        port = ports.port_to_use(port)
    except OidoError as error:
        yield _fault("port", error)
        return
    with ExitStack() as stack:
        try:
            board = stack.enter_context(connect(port, quiet=True))
        except SilenceError as error:
            yield Finding("port", "ok", port)
            yield from _ask_bootloader(port, build)
            yield _fault("firmware", error)
        except ports.UnreachableError as error:
            yield _fault("port", error)
        except OidoError as error:  # the firmware's own account: its model, its PSRAM, its version
            yield Finding("port", "ok", port)
            yield _fault("board", error)
        else:
            yield Finding("port", "ok", port)
            yield from _ask_firmware(board, build)


def _try(check: str, look: Callable[[], str], at_worst: Verdict = "failed") -> Finding:
    try:
        return Finding(check, "ok", look())
    except OidoError as error:
        return _fault(check, error, at_worst)


def _fault(check: str, error: OidoError, verdict: Verdict = "failed") -> Finding:
    return Finding(check, verdict, error.problem, error.next_step)


def _firmware_tools() -> str:
    if found := firmware.at_hand():
        return f"none needed: the firmware is at hand, built with ESP-IDF {found[1].esp_idf}"
    toolchain = esp_idf.find()
    toolchain.invocation(cache_dir())  # fails if its compiler has gone
    return str(toolchain)


def _simulator_tools() -> str:
    return "none needed" if prebuilt.place("engine.elf").is_file() else find_tools().compiler


def _describe(build: Build) -> str:
    size = console.megabytes(len(build.read_image()))
    return f"{build.manifest.profile}, {size}, with{'' if build.has_firmware else 'out'} firmware"


def _ask_bootloader(port: str, build: Build | None) -> Iterator[Finding]:
    """This restarts the chip, so it is only for one whose firmware does not answer."""
    flasher = Flasher(port, FLASH_BAUD)
    try:
        chip = flasher.identify()
    except OidoError as error:
        yield _fault("chip", error)
        return
    with suppress(OidoError):
        flasher.restart()

    def name() -> str:
        chip.require_esp32s3(port)
        return chip.name

    def flash() -> str:
        model_bytes = build.manifest.model_bytes if build else 0
        chip.require_flash(port, partitions.least_flash(model_bytes))
        return f"{(chip.flash_bytes or 0) // MEBIBYTE} MB"

    def psram() -> str:
        if chip.psram_bytes is None:
            raise OidoError(
                "None is inside the chip, and only the firmware can see any other.", diagnosis.N16R8
            )
        chip.require_psram(port, OCTAL_PSRAM_BYTES)
        return f"{chip.psram_bytes // MEBIBYTE} MB"

    yield _try("chip", name)
    yield _try("flash", flash)
    yield _try("PSRAM", psram, "failed" if chip.psram_bytes else "warning")


def _ask_firmware(board: Board, build: Build | None) -> Iterator[Finding]:
    def model() -> str:
        if build:
            board.require(inspect_image(build.read_image()))
        return board.image.profile

    def kernels() -> str:
        if board.image.fallen_kernels:
            raise diagnosis.fallen_kernels(board.port, board.image.fallen_kernels)
        return "all passed their check"

    is_real = board.port != ports.VIRTUAL
    yield Finding("board", "ok", "oido's firmware runs, with flash and PSRAM enough for its model")
    yield _try("model", model, at_worst="warning")
    if is_real:
        yield _try("kernels", kernels, at_worst="warning")
    yield _try("self-test", lambda: f'heard "{board.self_test().text}"')
    if is_real:
        yield _microphone(board)


def _microphone(board: Board) -> Finding:
    try:
        level = board.microphone_level()
    except OidoError as error:
        return _fault("microphone", error)
    if level is None:
        return _fault("microphone", NoMicrophoneError(board.port), "warning")
    if fault := level.fault():
        return _fault("microphone", fault)
    return Finding("microphone", "ok", f"{level.dbfs:.0f} dBFS, in the {level.slot} slot")
