from typing import Annotated

from typer import Option

from oidocli.cli.options import PROFILE, Calibrate, Model
from oidocli.profile.names import DEFAULT


def build(
    profile: Annotated[str, Option(metavar=PROFILE, help="See `oido profiles`.")] = DEFAULT,
    model: Model = None,
    calibrate: Calibrate = None,
    no_firmware: Annotated[bool, Option("--no-firmware", help="Build the model only.")] = False,
) -> None:
    """Build a profile's model and firmware into ./build/NAME."""
    from oidocli.pipeline import report, steps
    from oidocli.pipeline.recipe import Recipe

    report.print_built(steps.build(Recipe(profile, model, calibrate), firmware=not no_firmware))
