"""A model whose terms restrict its use is neither downloaded nor built until they are accepted."""

import sys

import typer

from oidocli import console
from oidocli.errors import OidoError
from oidocli.profile.schema import ModelSource


def require_acceptance(source: ModelSource, *, accepted: bool) -> None:
    if source.terms is None:
        return
    licence = f" ({source.licence})" if source.licence else ""
    console.note(f"This model comes with terms{licence}:\n  {source.terms}")
    if not accepted and not (sys.stdin.isatty() and typer.confirm("Accept them?", err=True)):
        raise OidoError(
            "The model's terms were not accepted.",
            "If you accept them, run `oido build` or `oido quantize` with --accept-terms.",
        )
