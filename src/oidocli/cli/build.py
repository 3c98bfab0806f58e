from typing import Annotated

from typer import Option

from oidocli.cli.options import (
    PROFILE,
    AcceptTerms,
    Calibrate,
    Commands,
    CommandThreshold,
    Hotwords,
    LeadingPhrase,
    Model,
)
from oidocli.profile.names import DEFAULT
from oidocli.words.settings import WordSettings


def build(
    profile: Annotated[str, Option(metavar=PROFILE, help="See `oido profiles`.")] = DEFAULT,
    model: Model = None,
    calibrate: Calibrate = None,
    hotwords: Hotwords = None,
    commands: Commands = None,
    command_threshold: CommandThreshold = None,
    leading_phrase: LeadingPhrase = None,
    accept_terms: AcceptTerms = False,
    no_firmware: Annotated[bool, Option("--no-firmware", help="Build the model only.")] = False,
) -> None:
    """Build a profile's model and firmware into ./build/NAME."""
    from oidocli.pipeline import report, steps
    from oidocli.pipeline.recipe import Recipe

    words = WordSettings(hotwords, None, commands, command_threshold, leading_phrase)
    recipe = Recipe(profile, model, calibrate, words, accept_terms)
    report.print_built(steps.build(recipe, firmware=not no_firmware))
