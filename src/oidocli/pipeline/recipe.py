"""What the user asked to build."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from oidocli import history
from oidocli.errors import OidoError
from oidocli.model.locate import find_checkpoint
from oidocli.pipeline.cache import file_hash
from oidocli.pipeline.folder import Origin
from oidocli.profile.loading import Profile, load_profile
from oidocli.profile.names import DEFAULT, is_file, name_of
from oidocli.words.settings import WordSettings


@dataclass(frozen=True)
class Recipe:
    reference: str = DEFAULT  # --profile
    model: Path | None = None
    calibrate: Path | None = None
    words: WordSettings = WordSettings()  # noqa: RUF009 (frozen)

    @classmethod
    def latest(cls, reference: str | None = None) -> Self:
        """As that profile, or any, was last quantized; else with no options."""
        saved = history.recall("recipes", reference and name_of(reference))
        if saved is None:
            return cls(reference or DEFAULT)
        model, calibrate = (saved[name] and Path(saved[name]) for name in ("model", "calibrate"))
        words = WordSettings.from_json(saved.get("words", {}))
        given_file = reference if reference and is_file(reference) else None
        return cls(given_file or saved["reference"], model, calibrate, words)

    def remember(self) -> None:
        paths = {"reference": self.reference, "model": self.model, "calibrate": self.calibrate}
        saved: dict[str, object] = {k: v and str(Path(v).absolute()) for k, v in paths.items()}
        saved["words"] = self.words.to_json()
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
        if self.model is None and source.repository is None and named.is_file():
            return named
        file_name = source.file if source.repository else named.name
        return find_checkpoint(file_name, source.repository, explicit=self.model)

    @cached_property
    def origin(self) -> Origin:
        try:
            sha256 = file_hash(self.checkpoint)
        except OSError as error:
            raise OidoError(
                f"Cannot read {self.checkpoint}: {error.strerror}.",
                "Give --model the path of a .nemo file that you can read.",
            ) from error
        source = self.profile.model
        if self.checkpoint.name != Path(source.file).name:  # the profile speaks of another file
            return Origin(self.checkpoint.name, sha256)
        return Origin(
            self.checkpoint.name, sha256, source.repository, source.credit, source.licence
        )
