from typing import Annotated

from typer import Option

from oidocli import console
from oidocli.cli.options import Profile


def pack(
    profile: Profile = None,
    merged: Annotated[
        bool, Option("--merged", help="Add the firmware, and write one file for other flashers.")
    ] = False,
) -> None:
    """Step 2 of build: write and check the model image.

    It takes the checkpoint and calibration that the profile was last quantized with.
    """
    from oidocli.pipeline import report, steps
    from oidocli.pipeline.folder import MERGED
    from oidocli.pipeline.recipe import Recipe

    build = steps.build(Recipe.latest(profile), firmware=False)
    report.print_built(steps.add_firmware(build, merged=True) if merged else build)
    if merged:
        console.result(f"Write {build.folder / MERGED} at offset 0.")
