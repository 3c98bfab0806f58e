"""Finds a profile's checkpoint: `--model`, then OIDO_MODELS, then the Hugging Face hub."""

import os
from pathlib import Path

from oidocli.errors import OidoError


def find_checkpoint(
    file_name: str, repository: str | None, *, explicit: Path | None = None
) -> Path:
    """`explicit` is the value of `--model`: a file, or a folder that holds `file_name`."""
    if explicit is not None:
        path = explicit.expanduser()
        path = path / file_name if path.is_dir() else path
        if not path.is_file():
            raise OidoError(
                f"There is no checkpoint at {path}.", "Give --model the path of a .nemo file."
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
    if repository is None:
        raise OidoError(
            f"{file_name} was not found, and the profile names no download.",
            f"Get the file and {by_hand}",
        )
    return _from_hub(file_name, repository, by_hand)


def _from_hub(file_name: str, repository: str, by_hand: str) -> Path:
    import huggingface_hub  # slow to import, and most runs do not need it

    try:
        # A file that was downloaded once is used without asking the hub again, so that a build
        # works offline and gives the same bytes tomorrow.
        cached = huggingface_hub.try_to_load_from_cache(repository, file_name)
        if isinstance(cached, str):
            return Path(cached)
        return Path(huggingface_hub.hf_hub_download(repository, file_name))
    except Exception as error:  # the hub passes on its HTTP library's errors, whichever that is
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise OidoError(
            f"Cannot download {file_name} from {repository}: {reason or type(error).__name__}.",
            f"Try again, or get it from https://huggingface.co/{repository} and {by_hand}",
        ) from error
