"""A board file and the user's pins: what each pin is for."""

import re
from dataclasses import dataclass, field
from typing import Self

from ruamel.yaml import YAML

from oidocli.errors import OidoError
from oidocli.live.choices import board_files
from oidocli.native.application import lib

I2S, PDM, DISPLAY = ("sck", "ws", "sd"), ("clk", "data"), ("sda", "scl")
PIN = r"(?:gpio|io)?\s*([0-9]{1,3})"

_FORMS = "sck=5,ws=4,sd=6 for I2S, clk=42,data=41 for PDM, or sda=8,scl=9 for a display"


@dataclass(frozen=True)
class Target:
    name: str
    description: str
    flash_mb: int
    pins: str
    gain_db: int
    reserved: dict[str, list[int]] = field(default_factory=dict)  # by what uses them

    @classmethod
    def named(cls, name: str) -> Self:
        files = board_files()
        if name.lower() not in files:
            raise OidoError(
                f"There is no board file called `{name}`.",
                f"Give one of {', '.join(sorted(files))}, and any other wiring with --pins.",
            )
        return cls(name.lower(), **YAML(typ="safe").load(files[name.lower()]))


class Wiring:
    """The target's pins, less those of any other kind of microphone than the user's."""

    def __init__(self, target: Target, pins: str) -> None:
        self._target = target
        own, given = _parse(target.pins), _parse(pins)
        for kind, other in ((I2S, PDM), (PDM, I2S)):
            if given.keys() & kind:
                own = {name: pin for name, pin in own.items() if name not in other}
        self.pins = own | given
        if self.pins.keys() & I2S and self.pins.keys() & PDM:
            raise OidoError(f"`{pins}` names both an I2S and a PDM microphone.", f"Give {_FORMS}.")
        for group in (I2S, PDM, DISPLAY):
            if self.pins.keys() & group and (missing := set(group) - self.pins.keys()):
                raise OidoError(
                    f"`{pins}` lacks {' and '.join(sorted(missing))}.", f"Give {_FORMS}."
                )
        self._uses: dict[int, str] = {}
        for name, pin in self.pins.items():
            self.check_free(pin, f"`{name}`")
            self._uses[pin] = f"the {'display' if name in DISPLAY else 'microphone'}'s `{name}`"

    def check_free(self, pin: int, wanted_for: str) -> None:
        if use := self._use_of(pin):
            free = (str(other) for other in range(lib.SETTINGS_PINS) if not self._use_of(other))
            raise OidoError(
                f"GPIO{pin} cannot serve {wanted_for}: it {use}.", f"Use one of {', '.join(free)}."
            )

    def _use_of(self, pin: int) -> str | None:
        if not lib.settings_pin_is_free(pin):
            return (
                "is reserved for flash, PSRAM, USB, the serial port or booting, or does not exist"
            )
        uses = {taken: use for use, pins in self._target.reserved.items() for taken in pins}
        use = (uses | self._uses).get(pin)
        return use and f"is taken by {use}"


def _parse(text: str) -> dict[str, int]:
    pins: dict[str, int] = {}
    pair = rf"({'|'.join(I2S + PDM + DISPLAY)})\s*[=:]\s*{PIN}\b"
    if stray := re.sub(rf"\b{pair}", "", text.lower()).strip(" ,;\t\n"):
        raise OidoError(f"Cannot read `{stray:.40}` among the pins.", f"Give {_FORMS}.")
    for name, pin in re.findall(rf"\b{pair}", text.lower()):
        if pins.setdefault(name, int(pin)) != int(pin):
            raise OidoError(f"`{text}` gives `{name}` two pins.", "Keep one.")
    return pins
