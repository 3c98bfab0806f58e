from pathlib import Path
from typing import Annotated

from typer import Argument

from oidocli.cli import bench_options as shared
from oidocli.cli.options import Board, Json, Port


def manifest(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="NeMo JSON Lines, Common Voice TSV, a CSV of `path,text`, or a corpus's folder.",
        ),
    ],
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
    """Word error rate on your own recordings."""
    shared.bench_of(locals()).manifests(files)
