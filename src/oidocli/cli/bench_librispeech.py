from pathlib import Path
from typing import Annotated

from typer import Option

from oidocli.cli import bench_options as shared
from oidocli.cli.options import Board, Json, Port


def librispeech(
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="An unpacked LibriSpeech. By default it is downloaded once."),
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="dev-clean, dev-other, test-clean or test-other; may be repeated. "
            "By default, both test sets.",
        ),
    ] = None,
    limit: shared.Limit = None,
    profile: shared.Profiles = None,
    board: Board = False,
    port: Port = None,
    only_float: shared.OnlyFloat = False,
    with_float: shared.WithFloat = False,
    transcripts: shared.Transcripts = None,
    normalise: shared.Normalise = "plain",
    worst: shared.Worst = None,
    report: shared.Reports = None,
    fresh: shared.Fresh = False,
    as_json: Json = False,
) -> None:
    """Word error rate on LibriSpeech, beside the paper's."""
    shared.bench_of(locals()).librispeech(data, split)
