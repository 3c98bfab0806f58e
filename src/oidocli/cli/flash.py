import sys
from typing import Annotated

import typer
from typer import Argument, Option

from oidocli import console
from oidocli.cli.options import Profile


def flash(
    port: Annotated[
        str | None,
        Argument(help="A serial port, a pyserial URL, or `virtual`. By default, the one board."),
    ] = None,
    profile: Profile = None,
    model_only: Annotated[
        bool, Option("--model-only", help="Keep the board's firmware and partition table.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Replace other firmware without asking.")] = False,
    baud: Annotated[
        int | None, Option(min=1, metavar="RATE", help="Try 115200 if flashing fails.")
    ] = None,
) -> None:
    """Write the last build to a board, and test it there."""
    from oidocli.board import flash as flashing
    from oidocli.pipeline.folder import Build

    def confirm(question: str) -> bool:
        return yes or (sys.stdin.isatty() and typer.confirm(question, err=True))

    build = Build.find(profile)
    build.read_image()  # checks it against its manifest
    done = flashing.flash(
        build.folder,
        port,
        model_only=model_only,
        confirm=confirm,
        baud=baud or flashing.FLASH_BAUD,
        application_bytes=build.manifest.application_bytes,
    )
    size = console.megabytes if done.written_bytes >= 100_000 else console.kibibytes
    change = f"{size(done.written_bytes)} written" if done.written_bytes else "no change"
    console.result(f"Flashed {done.image.profile} to {done.port}: {change}.")
    if done.self_test:
        console.result(f'Self-test passed: the board heard "{done.self_test.text}".')
