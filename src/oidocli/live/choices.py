"""How a board is wired and listens. A profile gives these, and options override it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from oidocli.paths import bundled

DEFAULT_TARGET = "devkitc-n16r8"


def board_files() -> dict[str, Path]:
    """By the name that `--target` takes."""
    return {path.stem: path for path in (bundled("profiles") / "boards").glob("*.yaml")}


@dataclass(frozen=True)
class LiveChoices:
    """None leaves a setting as it is."""

    target: str | None = None
    pins: str | None = None
    wait_ms: int | None = None
    gain_db: int | None = None
    actions: dict[str, str] | None = None
    active_low: list[int] | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, base: Self) -> Self:
        return replace(base, **self.given())
