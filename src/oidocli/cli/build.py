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
    target_names,
)
from oidocli.live.choices import DEFAULT_TARGET, LiveChoices
from oidocli.profile.names import DEFAULT, bundled_names
from oidocli.words.settings import WordSettings


def build(
    profile: Annotated[
        str, Option(metavar=PROFILE, help="See `oido profiles`.", autocompletion=bundled_names)
    ] = DEFAULT,
    model: Model = None,
    calibrate: Calibrate = None,
    hotwords: Hotwords = None,
    commands: Commands = None,
    command_threshold: CommandThreshold = None,
    leading_phrase: LeadingPhrase = None,
    target: Annotated[
        str | None,
        Option(
            metavar="BOARD",
            help=f"The board file. By default, {DEFAULT_TARGET}.",
            autocompletion=target_names,
        ),
    ] = None,
    pins: Annotated[
        str | None,
        Option(
            metavar="LIST", help="Other wiring: sck=5,ws=4,sd=6 or clk=42,data=41; sda=8,scl=9."
        ),
    ] = None,
    wait_ms: Annotated[
        int | None,
        Option(min=300, max=3000, metavar="MS", help="The pause that ends live speech: 800."),
    ] = None,
    accept_terms: AcceptTerms = False,
    no_firmware: Annotated[bool, Option("--no-firmware", help="Build the model only.")] = False,
) -> None:
    """Build a profile's model and firmware into ./build/NAME."""
    from oidocli.pipeline import report, steps
    from oidocli.pipeline.recipe import Recipe

    words = WordSettings(hotwords, None, commands, command_threshold, leading_phrase)
    recipe = Recipe(
        profile, model, calibrate, words, accept_terms, LiveChoices(target, pins, wait_ms)
    )
    report.print_built(steps.build(recipe, firmware=not no_firmware))
