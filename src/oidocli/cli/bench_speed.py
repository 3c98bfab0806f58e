from typing import Annotated

from typer import Argument, Option

from oidocli.cli.options import Board, Json, Port, Profile, refuse_together


def speed(
    files: Annotated[list[str] | None, Argument(help="Speech. By default, a bundled clip.")] = None,
    profile: Profile = None,
    board: Board = False,
    port: Port = None,
    host: Annotated[
        bool,
        Option("--host", help="Time this computer's engine against ONNX Runtime's float model."),
    ] = False,
    internal_kib: Annotated[
        int | None,
        Option(min=1, max=320, metavar="KIB", help="Simulate with this much internal RAM: 248."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Cycles by stage: a simulated estimate, or a board's own count."""
    from oidocli.bench.speed import measure, read_clips, simulate, time_host
    from oidocli.bench.speed_report import report_chip, report_host
    from oidocli.devices import open_board
    from oidocli.engine import INTERNAL_BYTES
    from oidocli.pipeline.folder import Build

    refuse_together({"--host": host, "--board": board or port, "--internal-kib": internal_kib})
    if board or port:
        clips = read_clips(files or [])
        with open_board(profile, port) as attached:
            report_chip(measure(attached, clips), as_json=as_json)
        return
    build = Build.find(profile)
    clips = read_clips(files or [], build.manifest.language)
    if host:
        report_host(time_host(build, clips), as_json=as_json)
    else:
        internal_bytes = 1024 * internal_kib if internal_kib else INTERNAL_BYTES
        report_chip(simulate(build, clips, internal_bytes), as_json=as_json)
