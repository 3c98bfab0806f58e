"""Finds a profile's checkpoint: `--model`, then OIDO_MODELS, then a download."""

import os
from pathlib import Path

from oidocli.errors import OidoError
from oidocli.model import download
from oidocli.profile.names import STARTER

TRAINED = ".oido"  # the suffix of what `oido train` writes


def find_checkpoint(
    file_name: str, repository: str | None, *, url: str | None = None, explicit: Path | None = None
) -> Path:
    """`explicit` is the value of `--model`: a file, or a folder that holds `file_name`."""
    if explicit is not None:
        path = explicit.expanduser()
        path = path / file_name if path.is_dir() else path
        if not path.is_file():
            raise OidoError(
                f"There is no checkpoint at {path}.",
                "Give --model the path of a .nemo or .tnm file.",
            )
        return path

    by_hand = f"pass it with --model PATH, or set OIDO_MODELS to the folder that holds {file_name}."
    if setting := os.environ.get("OIDO_MODELS"):
        folder = Path(setting).expanduser()
        if not folder.is_dir():
            raise OidoError(
                f"OIDO_MODELS is {folder}, which is not a folder.",
                f"Unset it to download the model, {by_hand}",
            )
        if (folder / file_name).is_file():
            return folder / file_name
    by_hand += f" Or use the small English model that comes with oido: --profile {STARTER}."
    if url is not None:
        return download.from_url(file_name, url, by_hand)
    if repository is None:
        raise OidoError(
            f"{file_name} was not found, and the profile names no download.",
            f"Get the file and {by_hand}",
        )
    return download.from_hub(file_name, repository, by_hand)
