from pathlib import Path
from typing import Annotated

from typer import Argument

from oidocli.cli.options import Json, Profile, refuse_together


def inspect(
    path: Annotated[
        Path | None, Argument(help="A build's folder or a model.bin. By default, the last build.")
    ] = None,
    profile: Profile = None,
    as_json: Json = False,
) -> None:
    """Check a build or a model image, and describe it."""
    from oidocli.pipeline.folder import Build
    from oidocli.pipeline.report import print_inspection

    refuse_together({"PATH": path, "--profile": profile})
    target = Build.find(profile) if path is None else Build.at(path) if path.is_dir() else path
    print_inspection(target, as_json=as_json)
