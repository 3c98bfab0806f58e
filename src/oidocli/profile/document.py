"""Reads one profile's YAML, and names the line of whatever is wrong with it."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from oidocli.errors import OidoError
from oidocli.profile.schema import ProfileFile

MAX_BYTES = 64 * 1024
MAX_DEPTH = 8


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = _parse(path, _read(path))
        try:
            self.content = ProfileFile.model_validate(self._data)
        except ValidationError as error:
            # A misspelt key also makes the right one missing, and explains it better.
            faults = sorted(error.errors(), key=lambda fault: fault["type"] == "missing")
            raise self._explain(faults[0]) from error

    def where(self, *keys: str | int) -> str:
        """The file and the line of a key, or of the nearest section around it."""
        line, node = 0, self._data
        for key in keys:
            if not isinstance(node, dict) or key not in node:
                break
            line, node = node.lc.data.get(key, [line])[0], node[key]  # type: ignore[attr-defined]
        return f"{self.path}, line {line + 1}"

    def _explain(self, fault: ErrorDetails) -> OidoError:
        *sections, key = fault["loc"]
        if sections and not hasattr(_section_type(sections[:1]), "model_fields"):
            sections, key = [], sections[0]  # inside a list, or a section of the user's own keys
        fields = _section_type(sections).model_fields
        where = self.where(*fault["loc"])
        if key not in fields:
            return OidoError(f"{where}: there is no key `{key}` here.", _suggest(str(key), fields))
        wanted = fields[str(key)].description
        if fault["type"] == "missing":
            return OidoError(f"{where}: `{key}` is missing.", f"Add it: {wanted}.")
        return OidoError(f"{where}: `{key}` cannot be {fault['input']!r:.60}.", f"Give {wanted}.")


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise OidoError(
            f"Cannot read the profile {path}: {error.strerror}.",
            "Give the path of a .yaml file, or a name from `oido profiles`.",
        ) from error
    if len(text) > MAX_BYTES:
        raise OidoError(
            f"{path} is over {MAX_BYTES // 1024} KiB, too large for a profile.",
            "Check that it is the right file.",
        )
    return text


def _parse(path: Path, text: bytes) -> Any:
    try:
        _check_structure(path, text)
        data = YAML().load(text)
    except ReaderError as error:
        raise OidoError(f"{path} is not Unicode text.", "Save it as UTF-8.") from error
    except MarkedYAMLError as error:
        raise OidoError(
            f"{path}, line {error.problem_mark.line + 1}: this is not valid YAML: {error.problem}.",
            "Write each `key: value` once, with plain spaces and no tabs. Quote text with a colon.",
        ) from error
    except (YAMLError, ValueError, TypeError, KeyError) as error:  # such as an impossible date
        raise OidoError(
            f"{path} has a value that YAML cannot read: {error}.", "Put it in quotes."
        ) from error
    if not isinstance(data, dict):
        raise OidoError(
            f"{path} has no `key: value` lines.", "Start it with the line `extends: int8`."
        )
    return data


def _check_structure(path: Path, text: bytes) -> None:
    """Refuses deep nesting and aliases before anything is built from them."""
    depth = 0
    for event in YAML().parse(text):
        depth += isinstance(event, events.CollectionStartEvent)
        depth -= isinstance(event, events.CollectionEndEvent)
        where = f"{path}, line {event.start_mark.line + 1}"
        if depth > MAX_DEPTH:
            raise OidoError(f"{where}: nested over {MAX_DEPTH} deep.", "Check its brackets.")
        if isinstance(event, events.AliasEvent):
            raise OidoError(f"{where}: a profile takes no YAML aliases.", "Use `extends`.")


def _section_type(sections: Sequence[str | int]) -> type[BaseModel]:
    section: type[BaseModel] = ProfileFile
    for name in sections:
        section = get_args(section.model_fields[str(name)].annotation)[0]
    return section


def _suggest(key: str, fields: dict[str, Any]) -> str:
    choices = f"The choices are: {', '.join(fields)}."
    for name, field in ProfileFile.model_fields.items():
        if key in getattr(next(iter(get_args(field.annotation)), None), "model_fields", ()):
            return f"Indent it under `{name}:`. {choices}"
    near = difflib.get_close_matches(key.lower(), fields, n=1)
    return f"Did you mean `{near[0]}`? {choices}" if near else choices
