"""What the user sees of a run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from oidocli import console
from oidocli.train.trainer import Recipe, Report, is_first_process


@contextmanager
def reporting(
    recipe: Recipe, checkpoint: Path, data: str, describe: Callable[[float], str]
) -> Iterator[Report]:
    """A bar, and a line after each round with the validation result as `describe` words it."""
    if not is_first_process():
        yield lambda _done, _result: None
        return
    verb = f"Resuming from {checkpoint}:" if checkpoint.exists() else "Training on"
    console.note(f"{verb} {data}, {recipe.steps:,} steps.")
    began, shown = time.monotonic(), 0
    with console.progress("Training", recipe.steps) as advance:

        def report(done: int, result: float | None) -> None:
            nonlocal shown
            advance(done - shown)
            shown = done
            if result is not None:
                console.note(
                    f"Step {done:,} of {recipe.steps:,}, {(time.monotonic() - began) / 60:.1f} min:"
                    f" validation {describe(result)}"
                )

        yield report
