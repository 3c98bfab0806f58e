"""The bundled model, for transcribing before anything is built."""

from collections.abc import Iterator
from contextlib import contextmanager

from oidocli import console, history
from oidocli.pipeline.folder import Build, locate
from oidocli.profile.names import STARTER


@contextmanager
def build_or_starter(profile: str | None) -> Iterator[Build]:
    """A build that was asked for, or made and then lost, is never replaced by `starter`."""
    stands_in = profile is None and history.recall("builds") is None
    if not (stands_in or profile == STARTER) or locate(profile):
        yield Build.find(profile)
        return

    from oidocli.pipeline.recipe import Recipe
    from oidocli.pipeline.steps import build_in_cache

    if stands_in:
        console.note(
            f"Nothing is built, so this uses the small `{STARTER}` model. "
            "For the accurate one, run `oido build`."
        )
    with build_in_cache(Recipe(STARTER)) as build:
        yield build
