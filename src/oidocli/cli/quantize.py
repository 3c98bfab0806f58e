from oidocli import console
from oidocli.cli.options import AcceptTerms, Calibrate, Model, Profile


def quantize(
    profile: Profile = None,
    model: Model = None,
    calibrate: Calibrate = None,
    accept_terms: AcceptTerms = False,
) -> None:
    """Step 1 of build: turn the checkpoint into integers."""
    from oidocli.pipeline import steps
    from oidocli.pipeline.recipe import Recipe

    recipe = Recipe(
        profile or Recipe.latest().reference, model, calibrate, accept_terms=accept_terms
    )
    steps.quantize(recipe)
    console.result(f"Quantized {recipe.checkpoint} for {recipe.profile.name}. Next: `oido pack`.")
