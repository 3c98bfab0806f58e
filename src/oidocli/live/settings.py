"""A user's choices -> the `board_settings` of the firmware's settings.h."""

import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from oidocli.errors import OidoError
from oidocli.live.choices import DEFAULT_TARGET, LiveChoices
from oidocli.live.wiring import PIN, Target, Wiring
from oidocli.native.application import ffi, lib

DEFAULT_PULSE_MS = 500
MOST_PULSE_MS = 60_000
DB_A_BIT = 6

_ACTION = re.compile(rf"(on|off|toggle|pulse)\s+{PIN}(?:\s+(?:for\s+)?([0-9]*\.?[0-9]+)\s*(ms|s))?")


@dataclass(frozen=True)
class _Action:
    command: str
    kind: str
    pin: int
    pulse_ms: int


class BoardSettings:
    """Checks all that it can at once, since the model that `encode` needs is slow to build."""

    def __init__(self, choices: LiveChoices) -> None:
        self._choices = choices
        self._target = Target.named(choices.target or DEFAULT_TARGET)
        self._wiring = Wiring(self._target, choices.pins or "")
        self._actions = [
            action
            for command, text in (choices.actions or {}).items()
            for action in _read_actions(command, text)
        ]
        if len(self._actions) > lib.SETTINGS_ACTIONS:
            raise OidoError(
                f"The profile has {len(self._actions)} actions.",
                f"Keep {lib.SETTINGS_ACTIONS} at most.",
            )
        for action in self._actions:
            self._wiring.check_free(action.pin, f"`{action.command}`")
        if idle := set(choices.active_low or ()) - {action.pin for action in self._actions}:
            raise OidoError(
                f"`active_low` names GPIO{min(idle)}, which no action uses.", "Check the number."
            )
        if self._actions and not self._wiring.pins.keys() & {"sck", "clk"}:
            raise OidoError("Actions need a microphone.", "Name its pins with --pins or --target.")

    def check_fit(self, flash_bytes: int) -> None:
        """Takes the least flash that holds the build."""
        if flash_bytes >> 20 > self._target.flash_mb:
            raise OidoError(
                f"This build needs {flash_bytes >> 20} MB of flash, and {self._target.name} has "
                f"{self._target.flash_mb} MB.",
                "Use `--profile int4`.",
            )

    def encode(self, commands: Collection[str]) -> bytes:
        """Takes the lines that the build can report as commands."""
        pins, choices = self._wiring.pins, self._choices
        gain_db = self._target.gain_db if choices.gain_db is None else choices.gain_db
        settings = ffi.new("board_settings *", {"magic": lib.SETTINGS_MAGIC})
        settings.active_low = sum(1 << pin for pin in set(choices.active_low or ()))
        settings.clock = pins.get("sck", pins.get("clk", lib.NO_PIN))
        settings.data = pins.get("sd", pins.get("data", lib.NO_PIN))
        settings.word_select, settings.sda, settings.scl = (
            pins.get(name, lib.NO_PIN) for name in ("ws", "sda", "scl")
        )
        settings.gain_bits = gain_db // DB_A_BIT
        settings.wait_ms = choices.wait_ms or lib.OIDO_WAIT_MS
        settings.action_count = len(self._actions)
        for index, action in enumerate(self._actions):
            kind = getattr(lib, f"ACTION_{action.kind.upper()}")
            line = zlib.crc32(_line_of(action.command, commands).encode())
            settings.actions[index] = (line, action.pulse_ms, action.pin, kind)
        data = ffi.buffer(settings)
        settings.checksum = zlib.crc32(data[ffi.offsetof("board_settings", "active_low") :])
        return bytes(data)


def _read_actions(command: str, text: str) -> Iterator[_Action]:
    for part in text.lower().split(","):
        match = _ACTION.fullmatch(part.strip())
        if not match or (match[3] and match[1] != "pulse"):
            raise OidoError(
                f"Cannot read `{part.strip():.40}` as an action for `{command}`.",
                "Write `on 7`, `off 7`, `toggle 7` or `pulse 7 500ms`, or several with commas.",
            )
        kind, pin, length, unit = match.groups()
        pulse_ms = float(length) * (1000 if unit == "s" else 1) if length else DEFAULT_PULSE_MS
        if not 1 <= pulse_ms <= MOST_PULSE_MS:
            raise OidoError(
                f"The pulse for `{command}` cannot last {length:.20} {unit}.",
                f"Give from 1 ms to {MOST_PULSE_MS // 1000} s.",
            )
        yield _Action(command, kind, int(pin), round(pulse_ms))


def _line_of(command: str, lines: Collection[str]) -> str:
    """Case and punctuation do not count."""
    for line in lines:
        if re.findall(r"\w+", line.casefold()) == re.findall(r"\w+", command.casefold()):
            return line
    raise OidoError(
        f"The action for `{command}` has no such command.",
        "Add that line to the file that `commands:` or --commands names. Of lines that sound the "
        "same, use the first.",
    )
