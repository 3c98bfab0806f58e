"""What the benches of word error rate share."""

from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from oidocli.cli.options import PROFILE, profile_names, refuse_together

if TYPE_CHECKING:
    from oidocli.bench.accuracy import Bench

Limit = Annotated[
    int | None, Option(min=1, metavar="N", help="Score N evenly spaced utterances of each set.")
]
Profiles = Annotated[
    list[str] | None,
    Option(
        metavar=PROFILE,
        help="Which profile; repeat it to compare several. By default, the last one built.",
        autocompletion=profile_names,
    ),
]
OnlyFloat = Annotated[
    bool, Option("--float", help="Score the profile's checkpoint unquantized, on ONNX Runtime.")
]
WithFloat = Annotated[bool, Option("--with-float", help="Score it beside the profile itself.")]
Transcripts = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="Score another system's transcripts, beside any --profile; may be repeated.",
    ),
]
Normalise = Annotated[
    Literal["plain", "english"],
    Option(help="`plain` drops case and punctuation. `english` also unifies numbers and spelling."),
]
Worst = Annotated[
    int | None,
    Option(min=0, metavar="N", help="List the N worst utterances. By default 3, and 20 in HTML."),
]
Reports = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Write a .html page with plots, or a .csv of every transcript."),
]
Fresh = Annotated[bool, Option("--fresh", help="Reuse no transcripts from an earlier run.")]


def bench_of(given: dict[str, Any]) -> "Bench":
    """From a command's arguments by name, which must include all of the above."""
    from oidocli.bench.accuracy import Bench
    from oidocli.bench.report import Outputs
    from oidocli.bench.systems import Entrants

    options = SimpleNamespace(**given)
    refuse_together({"--float": options.only_float, "--board": options.board or options.port})
    refuse_together({"--float": options.only_float, "--with-float": options.with_float})
    entrants = Entrants(
        profiles=options.profile or (),
        board=options.board,
        port=options.port,
        only_float=options.only_float,
        with_float=options.with_float,
        transcripts=options.transcripts or (),
        fresh=options.fresh,
    )
    outputs = Outputs(options.as_json, options.worst, options.report or ())
    return Bench(entrants, outputs, options.normalise, options.limit)
