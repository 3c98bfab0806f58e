"""Turns what a board says of itself, a `message_info`, into the problem and the next step."""

from collections.abc import Sequence
from typing import Any

from oidocli.console import kibibytes
from oidocli.errors import OidoError
from oidocli.native.application import lib

N16R8 = "Use an ESP32-S3 with 16 MB of flash and 8 MB of octal PSRAM (N16R8)."
MORE_POWER = "Use a shorter cable, or a USB socket or hub that gives more power."

_BAD_IMAGES = {
    lib.OIDO_IMAGE_MISSING: "has no model",
    lib.OIDO_IMAGE_VERSION: "has a model of another format version than its firmware reads",
    lib.OIDO_IMAGE_TRUNCATED: "has a model that is larger than its partition",
    lib.OIDO_IMAGE_CORRUPT: "has a damaged or half-written model",
    lib.OIDO_IMAGE_INVALID: "has a model that its firmware cannot run",
    lib.OIDO_WORDS_INVALID: "has damaged or half-written lists of words",
    lib.OIDO_WORDS_NEED_CTC: "has lists of words that its transducer cannot use",
}
_MENDED_BY_FLASHING = (
    lib.OIDO_IMAGE_MISSING,
    lib.OIDO_IMAGE_CORRUPT,
    lib.OIDO_WORDS_INVALID,
    lib.OIDO_WORDS_NEED_CTC,
)


def not_ready(port: str, info: Any) -> OidoError:
    board, flash = f"The board on {port}", f"`oido flash {port}`"
    if info.state == lib.BOARD_NO_PARTITION:
        return OidoError(f"{board} has no model partition.", f"Run {flash}.")
    if info.state == lib.BOARD_HALTED and info.reset_cause == lib.RESET_BROWNOUT:
        return OidoError(
            f"{board} lost power while it loaded the model.",
            f"{MORE_POWER} Then press its RESET (EN) button.",
        )
    if info.state != lib.BOARD_REFUSED:
        return OidoError(
            f"{board} crashed or hung while it loaded the model.",
            f"Press its RESET (EN) button. If that does not help, run {flash}.",
        )
    if info.status == lib.OIDO_EXTERNAL_RAM_SHORT:
        has = kibibytes(info.external_given) if info.external_given else "none that works"
        needs = kibibytes(info.image.external_bytes)
        return OidoError(f"The model needs {needs} of PSRAM, and {port} has {has}.", N16R8)
    if info.status == lib.OIDO_INTERNAL_RAM_SHORT:
        needs, has = kibibytes(info.image.internal_bytes), kibibytes(info.internal_given)
        return OidoError(
            f"The model needs {needs} of internal RAM, and {port} has {has} free.",
            "Build a smaller model.",
        )
    rebuild = "" if info.status in _MENDED_BY_FLASHING else "`oido build` with ESP-IDF, then "
    return OidoError(f"{board} {_BAD_IMAGES[info.status]}.", f"Run {rebuild}{flash}.")


def restarted(port: str, info: Any) -> OidoError:
    board = f"The board on {port}"
    if info.reset_cause == lib.RESET_BROWNOUT:
        return OidoError(f"{board} lost power and restarted in mid-clip.", MORE_POWER)
    if info.reset_cause == lib.RESET_CRASH:
        return OidoError(
            f"{board} crashed and restarted in mid-clip.",
            "Try again. If the same clip does it every time, report it with that clip.",
        )
    return OidoError(
        f"{board} was reset in mid-clip, or another program is using it.", "Run the command again."
    )


def fallen_kernels(port: str, names: Sequence[str]) -> OidoError:
    return OidoError(
        f"On {port}, these vector kernels failed their check at start-up: {', '.join(names)}. "
        "Plain C stands in for them, so the text is right but comes more slowly.",
        "Press RESET (EN) with a better power supply. If the same ones fail, please report them.",
    )


def self_test_failed(port: str) -> OidoError:
    return OidoError(
        f"The board on {port} got another result for the model's test clip than this computer did.",
        f"Run `oido build` with ESP-IDF, then `oido flash {port}`, so that firmware and model "
        "match. If it fails again, try another power supply, and report it.",
    )
