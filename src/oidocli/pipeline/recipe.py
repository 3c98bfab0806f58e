"""What the user asked to build."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from oidocli import history
from oidocli.errors import OidoError, unreadable
from oidocli.live.choices import LiveChoices
from oidocli.model.locate import TRAINED, find_checkpoint
from oidocli.pipeline.cache import file_hash
from oidocli.pipeline.folder import Origin
from oidocli.profile.loading import Profile, load_profile
from oidocli.profile.names import DEFAULT, is_file, name_of
from oidocli.profile.schema import ModelSource
from oidocli.words.settings import WordSettings


@dataclass(frozen=True)
class Recipe:
    reference: str = DEFAULT  # --profile
    model: Path | None = None
    calibrate: Path | None = None
    words: WordSettings = WordSettings()  # noqa: RUF009 (frozen)
    accept_terms: bool = False
    live: LiveChoices = LiveChoices()  # noqa: RUF009 (frozen)

    @classmethod
    def latest(cls, reference: str | None = None) -> Self:
        """As that profile, or any, was last quantized; else with no options."""
        saved = history.recall("recipes", reference and name_of(reference))
        if saved is None:
            return cls(reference or DEFAULT)
        model, calibrate = (saved[name] and Path(saved[name]) for name in ("model", "calibrate"))
        words = WordSettings.from_json(saved.get("words", {}))
        given_file = reference if reference and is_file(reference) else None
        accepted = saved.get("accept_terms", False)
        live = LiveChoices(**saved.get("live", {}))
        return cls(given_file or saved["reference"], model, calibrate, words, accepted, live)

    def remember(self) -> None:
        paths = {"reference": self.reference, "model": self.model, "calibrate": self.calibrate}
        saved: dict[str, object] = {k: v and str(Path(v).absolute()) for k, v in paths.items()}
        saved["words"] = self.words.to_json()
        saved["live"] = self.live.given()
        saved["accept_terms"] = self.source.terms is not None  # only a finished step is remembered
        if not is_file(self.reference):
            saved["reference"] = self.reference
        history.remember("recipes", self.profile.name, saved)

    @cached_property
    def profile(self) -> Profile:
        return load_profile(self.reference)

    @cached_property
    def checkpoint(self) -> Path:
        source = self.profile.model
        named = Path(source.file)
        if self.model is None and not source.is_downloaded and named.is_file():
            return named
        file_name = source.file if source.repository else named.name
        return find_checkpoint(file_name, source.repository, url=source.url, explicit=self.model)

    @cached_property
    def source(self) -> ModelSource:
        """Whose the checkpoint is, and its terms. Downloads nothing that has a licence stated."""
        source = self.profile.model
        if self.model is not None and self.checkpoint.name != Path(source.file).name:
            # The profile speaks of another file.
            source = ModelSource.model_validate({"file": self.checkpoint.name})
        if Path(source.file).suffix.lower() == TRAINED and not source.is_downloaded:
            return _with_what_it_carries(source, self.checkpoint)
        if not (source.licence or source.terms) and _is_spanish_tnm(self.checkpoint):
            return load_profile("spanish").model
        return source

    @cached_property
    def origin(self) -> Origin:
        return self.origin_of(self.checkpoint)

    def origin_of(self, path: Path) -> Origin:
        """Of the checkpoint, or of a file that is published with it."""
        try:
            sha256 = file_hash(path)
        except OSError as error:
            raise unreadable(
                path, error, "Give --model the path of a .nemo or .tnm file that you can read."
            ) from error
        return Origin(path.name, sha256, **self.source.model_dump(exclude={"file", "language"}))

    def language(self, pieces: Sequence[str]) -> str | None:
        from oidocli.speech import guess_language

        return self.source.language or guess_language(pieces) or self.profile.model.language


def _with_what_it_carries(stated: ModelSource, path: Path) -> ModelSource:
    """A profile may say more of a trained model than its file does, but cannot drop its terms."""
    from oidocli.model.trained_file import read_source

    carried, given = read_source(path), stated.model_dump(exclude_none=True)
    try:
        return ModelSource.model_validate(
            given | carried if "terms" in carried else carried | given
        )
    except ValidationError as error:
        raise OidoError(f"{path} states its source wrongly.", "Train or copy it again.") from error


def _is_spanish_tnm(path: Path) -> bool:
    """One such model is published, and its terms must not be lost with its file's name."""
    if path.suffix.lower() != ".tnm":
        return False
    from oidocli.model.checkpoint import load_checkpoint
    from oidocli.speech import guess_language

    return guess_language(load_checkpoint(path).pieces) == "es"
