"""Follows `extends` to a whole profile."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from oidocli.enhancer import ENHANCERS
from oidocli.errors import OidoError
from oidocli.language import BUNDLED, PUBLISHED
from oidocli.live.choices import LiveChoices
from oidocli.paths import bundled
from oidocli.profile.document import Document
from oidocli.profile.names import APPLICATION_KIB, bundled_names, is_file, name_of
from oidocli.profile.schema import (
    Figures,
    LanguageModelChoice,
    ModelSource,
    PaperFigures,
    Quantization,
)
from oidocli.words.settings import WordSettings

MAX_CHAIN = 8
MAX_NAME_BYTES = 31  # OIDO_NAME_BYTES, less the terminator

_STREAM_KEYS = ("chunk_frames", "look_ahead_frames", "left_frames")


@dataclass(frozen=True)
class Profile:
    name: str
    description: str
    model: ModelSource  # unless it is downloaded, `file` is an absolute path
    quantize: Quantization
    language_model: LanguageModelChoice | None  # `file` is an absolute path, or PUBLISHED
    enhancer: Path | None
    words: WordSettings
    live: LiveChoices
    application_kib: int
    measured: Figures | None
    paper: PaperFigures | None

    @property
    def fingerprint(self) -> str:
        """Changes with whatever changes a build, and not with the profile's folder."""
        sections = [self.model, self.quantize, self.language_model]
        settings = [*(section.model_dump() for section in sections if section), vars(self.words)]
        settings.append(self.live.given())
        settings.append({"application_kib": self.application_kib})
        settings.append({"enhancer": self.enhancer} if self.enhancer else {})
        plain = [
            (key, Path(value).name if key == "file" or isinstance(value, Path) else value)
            for section in settings
            for key, value in section.items()
        ]
        return hashlib.sha256(repr(plain).encode()).hexdigest()[:16]


def load_profile(reference: str) -> Profile:
    """Takes a bundled profile's name or the path of a YAML file."""
    chain = _chain(reference)
    name = name_of(reference)
    if len(name.encode(errors="replace")) > MAX_NAME_BYTES or not name.isprintable():
        raise OidoError(
            f"The profile's name, {name}, does not fit a model image.",
            f"Rename the file: at most {MAX_NAME_BYTES} plain characters before .yaml.",
        )
    if name.startswith("."):
        raise OidoError(f"The profile's name, {name}, starts with a dot.", "Rename the file.")

    model, quantization = _model(chain), _quantization(chain)
    return Profile(
        name,
        chain[0].content.description or "",
        model,
        quantization,
        _language_model(chain),
        _enhancer(chain, streams=quantization.streaming),
        _words(chain),
        LiveChoices(**_inherited(chain, vars(LiveChoices()))),
        _inherited(chain, ["application_kib"]).get("application_kib", APPLICATION_KIB),
        chain[0].content.measured,
        chain[0].content.paper,
    )


def _chain(reference: str) -> list[Document]:
    """The profile, then each one that it extends."""
    chain = [Document(_locate(reference, Path(), ""))]
    while parent := chain[-1].content.extends:
        where = f"{chain[-1].where('extends')}: "
        path = _locate(parent, chain[-1].path.parent, where)
        if any(path.resolve() == document.path.resolve() for document in chain):
            raise OidoError(f"{where}`extends` goes round in a circle.", "Extend another profile.")
        if len(chain) == MAX_CHAIN:
            raise OidoError(
                f"{where}`extends` goes through over {MAX_CHAIN} files.", "Merge some of them."
            )
        chain.append(Document(path))
    return chain


def _locate(reference: str, folder: Path, where: str) -> Path:
    if is_file(reference):
        return folder / Path(reference).expanduser()
    if reference not in bundled_names():
        raise OidoError(
            f"{where}There is no profile called `{reference}`.",
            f"Give one of {', '.join(bundled_names())}, or the path of a .yaml file.",
        )
    return bundled("profiles") / f"{reference}.yaml"


def _beside(document: Document, file: str) -> Path:
    return (document.path.parent / Path(file).expanduser()).absolute()


def _quantization(chain: list[Document]) -> Quantization:
    """A file that turns streaming on or off leaves behind the other mode's inherited keys."""
    settings: dict[str, Any] = {}
    for document in reversed(chain):
        section = document.content.quantize
        given = section.model_dump(exclude_unset=True) if section else {}
        settings |= given
        streams = Quantization(**settings).streaming
        for key in ("window_seconds",) if streams else _STREAM_KEYS:
            settings.pop(key, None)
            if given.get(key) is not None:
                mode, other = ("with", "false") if streams else ("without", "true")
                raise OidoError(
                    f"{document.where('quantize', key)}: `{key}` has no effect {mode} streaming.",
                    f"Remove it, or put `streaming: {other}` beside it.",
                )
    return Quantization(**settings)


def _language_model(chain: list[Document]) -> LanguageModelChoice | None:
    settings: dict[str, Any] | None = None
    for document in reversed(chain):
        if choice := document.content.language_model:
            given = choice.model_dump(exclude_unset=True)
            if given.get("file", PUBLISHED) != PUBLISHED:
                given["file"] = str(BUNDLED.get(choice.file) or _beside(document, choice.file))
            settings = (settings or {"file": str(BUNDLED["english"])}) | given
        elif "language_model" in document.content.model_fields_set:
            settings = None
    return None if settings is None else LanguageModelChoice(**settings)


def _enhancer(chain: list[Document], *, streams: bool) -> Path | None:
    document = next((d for d in chain if "enhancer" in d.content.model_fields_set), None)
    if document is None or not (file := document.content.enhancer):
        return None
    if streams:
        raise OidoError(
            f"{document.where('enhancer')}: an enhancer needs whole utterances, and "
            f"{chain[0].path.name} streams.",
            "Set `enhancer: null`, or `streaming: false` under `quantize:`.",
        )
    return ENHANCERS.get(file) or _beside(document, file)


def _words(chain: list[Document]) -> WordSettings:
    settings: dict[str, Any] = {}
    for document in reversed(chain):
        names = {field.name for field in fields(WordSettings)}
        for name, value in document.content.model_dump(include=names, exclude_unset=True).items():
            is_path = value and name in ("hotwords", "commands")
            settings[name] = _beside(document, value) if is_path else value
    return WordSettings(**settings)


def _inherited(chain: list[Document], keys: Collection[str]) -> dict[str, Any]:
    """Those of the keys that a file gives, each from the nearest that does."""
    settings: dict[str, Any] = {}
    for document in reversed(chain):
        settings |= document.content.model_dump(include=set(keys), exclude_unset=True)
    return settings


def _model(chain: list[Document]) -> ModelSource:
    """Taken whole from one file: another checkpoint must not inherit this one's licence."""
    for document in chain:
        source = document.content.model
        if source and source.is_downloaded:
            return source
        if source:
            return source.model_copy(update={"file": str(_beside(document, source.file))})
    raise OidoError(
        f"{chain[0].path} names no model.", "Add the line `extends: int8`, or a `model:` section."
    )
