from oidocli.cli.options import Profile


def pack(profile: Profile = None) -> None:
    """Step 2 of build: write and check the model image.

    It takes the checkpoint and calibration that the profile was last quantized with.
    """
    from oidocli.pipeline import report, steps
    from oidocli.pipeline.recipe import Recipe

    report.print_built(steps.build(Recipe.latest(profile), firmware=False))
