"""Which lists to use, and how. A profile gives these, and options override it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from oidocli.errors import OidoError

DEFAULT_THRESHOLD = 0.5
DEFAULT_STRENGTH = 1.0


@dataclass(frozen=True)
class WordSettings:
    """None leaves a setting as it is."""

    hotwords: Path | None = None
    hotword_strength: float | None = None
    commands: Path | None = None
    command_threshold: float | None = None
    leading_phrase: str | None = None

    def over(self, base: Self) -> Self:
        return replace(base, **{k: v for k, v in vars(self).items() if v is not None})

    def refuse_for_transducer(self) -> None:
        if self.hotwords or self.commands:
            raise OidoError(
                "Hot words and commands need a CTC model, and this one is a transducer.",
                "Leave them out, or use a profile such as int8.",
            )

    def check_used(self) -> None:
        """A list carries its settings, so they cannot change without it."""
        if not self.commands and (self.command_threshold, self.leading_phrase) != (None, None):
            raise OidoError(
                "--command-threshold and --leading-phrase apply to a list of commands.",
                "Add `--commands FILE`.",
            )

    def to_json(self) -> dict[str, object]:
        return {k: str(v.absolute()) if isinstance(v, Path) else v for k, v in vars(self).items()}

    @classmethod
    def from_json(cls, fields: dict[str, object]) -> Self:
        files = {k: Path(str(fields[k])) for k in ("hotwords", "commands") if fields.get(k)}
        return cls(**fields | files)  # type: ignore[arg-type]
