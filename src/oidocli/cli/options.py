"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

from oidocli.live.choices import board_files
from oidocli.profile.names import bundled_names


def refuse_together(given: dict[str, object]) -> None:
    """Takes options by their names, of which at most one may be set."""
    names = [name for name, value in given.items() if value]
    if len(names) > 1:
        raise BadParameter(f"{' and '.join(names)} do not go together. Leave one out.")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"oido {version('oido')}")
        raise Exit


def profile_names() -> list[str]:
    """For the shell to complete: the bundled profiles, and the builds in this folder."""
    return sorted({*bundled_names(), *(path.parent.name for path in Path().glob("build/*/*.bin"))})


def target_names() -> list[str]:
    return sorted(board_files())


PROFILE = "NAME|FILE.yaml"

Version = Annotated[
    bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]
Profile = Annotated[
    str | None,
    Option(
        metavar=PROFILE,
        help="Which profile. By default, the last one built.",
        autocompletion=profile_names,
    ),
]
Model = Annotated[
    Path | None,
    Option(metavar="PATH", help="A .nemo, .tnm or .oido file, in place of the profile's."),
]
Calibrate = Annotated[
    Path | None,
    Option(metavar="DIR", help="Calibrate on this folder's speech, in place of the bundled clips."),
]
AcceptTerms = Annotated[
    bool, Option("--accept-terms", help="Accept a model's terms of use without being asked.")
]
Board = Annotated[
    bool, Option("--board", help="Run on the board that is attached or last flashed.")
]
Port = Annotated[
    str | None,
    Option("--port", metavar="PORT", help="The board's port, a pyserial URL, or `virtual`."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Hotwords = Annotated[
    Path | None, Option(metavar="FILE", help="Names and jargon to favour, one a line.")
]
Commands = Annotated[
    Path | None, Option(metavar="FILE", help="Commands, one a line: report which one was said.")
]
CommandThreshold = Annotated[
    float | None,
    Option(min=0, max=1, metavar="SCORE", help="The least score of a match. By default, 0.5."),
]
LeadingPhrase = Annotated[
    str | None, Option(metavar="TEXT", help="Words that must come before every command.")
]
