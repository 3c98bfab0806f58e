from pathlib import Path
from typing import Annotated

from typer import Option

from oidocli.cli.options import Board, Json, Port, Profile, refuse_together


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
    limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Score N evenly spaced utterances a split.")
    ] = None,
    profile: Profile = None,
    board: Board = False,
    port: Port = None,
    as_float: Annotated[
        bool, Option("--float", help="Score the profile's checkpoint unquantized, on ONNX Runtime.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Word error rate on LibriSpeech, beside the paper's."""
    from oidocli.bench.accuracy import report_librispeech
    from oidocli.bench.librispeech import choose_splits, load_split
    from oidocli.devices import open_device, open_float

    refuse_together({"--float": as_float, "--board": board or port})
    names = choose_splits(split, data)
    with open_float(profile) if as_float else open_device(profile, board, port) as device:
        splits = {name: load_split(name, data, limit) for name in names}
        report_librispeech(device, splits, as_json=as_json)
