from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from oidocli.cli import bench_options as shared
from oidocli.cli.options import Board, Json, Port


def noise(
    corpus: Annotated[
        Path,
        Argument(
            metavar="CORPUS",
            help="A manifest, a corpus's folder, or a LibriSpeech split such as test-clean.",
        ),
    ],
    noises: Annotated[
        list[Path] | None,
        Option(
            "--noise",
            metavar="PATH",
            help="A noise, or a folder whose files or subfolders are each one; may be repeated.",
        ),
    ] = None,
    snr: Annotated[
        list[float] | None,
        Option(metavar="DB", help="Signal-to-noise ratio; may be repeated. By default, 10 and 5."),
    ] = None,
    babble: Annotated[
        bool, Option("--babble", help="Add six of the corpus's other utterances, as one noise.")
    ] = False,
    rooms: Annotated[
        str | None,
        Option(metavar="PATH|synthetic", help="Reverberate with these impulse responses."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same clips.")] = 0,
    save: Annotated[
        Path | None,
        Option(metavar="DIR", help="Write the clips and a manifest, for another system to hear."),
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
    """Word error rate in noise, babble and rooms.

    Without --noise, --babble or --rooms, it uses babble and synthetic rooms.
    """
    if not all(-60 <= ratio <= 100 for ratio in snr or ()):
        raise BadParameter("--snr takes -60 to 100 dB.")
    shared.bench_of(locals()).noise(
        corpus,
        noises=noises or (),
        snrs=snr or (),
        babble=babble,
        rooms=rooms,
        seed=seed,
        save=save,
    )
