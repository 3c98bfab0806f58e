"""Fetches a model's file once. It is then used without asking again, so that a build works offline
and gives the same bytes tomorrow. Libraries are imported late: most runs need none of them."""

import hashlib
from pathlib import Path, PurePosixPath

from oidocli import console, history
from oidocli.errors import OidoError
from oidocli.paths import cache_dir


def from_hub(file_name: str, repository: str, by_hand: str) -> Path:
    """Where the repository has no file of that name, takes its only file with that suffix."""
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    key = f"{repository}/{file_name}"
    try:
        cached = hub.try_to_load_from_cache(repository, history.recall("hub", key) or file_name)
        if isinstance(cached, str):
            return Path(cached)
        try:
            return Path(hub.hf_hub_download(repository, file_name))
        except LocalEntryNotFoundError:  # the hub was not reached
            raise
        except EntryNotFoundError:
            name = _only_file(hub.list_repo_files(repository), PurePosixPath(file_name).suffix)
            path = Path(hub.hf_hub_download(repository, name))
    except Exception as error:  # the hub passes on its HTTP library's errors, whichever that is
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise OidoError(
            f"Cannot download {file_name} from {repository}: {reason or type(error).__name__}.",
            f"Try again, or get it from https://huggingface.co/{repository} and {by_hand}",
        ) from error
    history.remember("hub", key, name)
    console.note(f"{repository} has no {file_name}; using its {name}.")
    return path


def _only_file(names: list[str], suffix: str) -> str:
    found = [name for name in names if PurePosixPath(name).suffix == suffix]
    if len(found) != 1:
        raise LookupError(f"it has no file of that name, and {len(found)} that end in {suffix}")
    return found[0]


def from_url(file_name: str, url: str, by_hand: str) -> Path:
    """No checksum is published, so the file is kept only if it imports."""
    folder = cache_dir() / "models" / hashlib.sha256(url.encode()).hexdigest()[:16]
    path = folder / file_name
    if path.is_file():
        return path

    import tempfile

    import pooch

    from oidocli.model.checkpoint import load_checkpoint

    def failure(reason: str) -> OidoError:
        return OidoError(
            f"Cannot download {file_name}: {reason}",
            f"Try again, or get it from {url} and {by_hand}",
        )

    console.note(f"Downloading {url}. Its publisher's terms apply.")
    folder.mkdir(parents=True, exist_ok=True)
    download = pooch.HTTPDownloader(progressbar=console.shows_progress(), chunk_size=1 << 16)
    with tempfile.TemporaryDirectory(dir=folder) as drafts:
        draft = Path(drafts, file_name)
        try:
            download(url, str(draft), None)
            load_checkpoint(draft)
        except OSError as error:  # requests' errors are of this kind too
            status = getattr(getattr(error, "response", None), "status_code", None)
            reason = f"the server answered {status}" if status else error.strerror
            raise failure(f"{reason or type(error).__name__}.") from error
        except OidoError as error:
            raise failure(error.problem.replace(str(draft), "what arrived")) from error
        draft.replace(path)
    return path
