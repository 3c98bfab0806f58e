"""What earlier commands did, by name, so that later ones need no options."""

import json
from typing import Any, Literal

from oidocli.paths import state_dir

Kind = Literal["builds", "recipes", "hub"]


def remember(kind: Kind, name: str, value: object) -> None:
    from filelock import FileLock  # not at the top: `transcribe` only reads, and must start fast

    path = state_dir() / f"{kind}.json"
    with FileLock(path.with_suffix(".lock")):
        entries = {other: old for other, old in _read(kind).items() if other != name}
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps(entries | {name: value}, indent=2), "utf-8")
        draft.replace(path)


def recall(kind: Kind, name: str | None = None) -> Any:
    """The value for a name, or the latest of all; None if there is none."""
    entries = _read(kind)
    return next(reversed(entries.values()), None) if name is None else entries.get(name)


def _read(kind: Kind) -> dict[str, Any]:
    try:
        return dict(json.loads((state_dir() / f"{kind}.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
