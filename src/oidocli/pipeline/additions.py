"""What a build adds to the acoustic model: a language model, and the user's own words."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidocli.errors import OidoError
from oidocli.language import BUNDLED, BUNDLED_CREDIT
from oidocli.pipeline.cache import file_hash
from oidocli.pipeline.folder import Origin
from oidocli.pipeline.recipe import Recipe

if TYPE_CHECKING:
    from oidocli.language.model import LanguageModel
    from oidocli.quantize.language import Fusion


class Additions:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._choice = recipe.profile.language_model
        self._words = recipe.words.over(recipe.profile.words)

    def key(self) -> object:
        """Everything that they depend on, besides the checkpoint and the code."""
        lists = [path and _hash(path) for path in (self._words.hotwords, self._words.commands)]
        fusion = self._choice and self._choice.model_dump(exclude={"file"})
        language = self._recipe.profile.model.language
        return [repr(self.language_origin), fusion, language, lists, self.word_settings]

    @property
    def word_settings(self) -> dict[str, Any]:
        settings = asdict(self._words).items()
        return {k: v for k, v in settings if v is not None and not isinstance(v, Path)}

    @cached_property
    def language_origin(self) -> Origin | None:
        if self._choice is None:
            return None
        path = Path(self._choice.file)
        if path not in BUNDLED.values():
            return Origin(path.name, _hash(path))
        return Origin(path.name, _hash(path), None, BUNDLED_CREDIT, "Apache-2.0, as part of oido")

    def language_model(self, pieces: Sequence[str]) -> "tuple[LanguageModel, Fusion] | None":
        from oidocli.language.model import LanguageModel, hash_vocabulary
        from oidocli.quantize.language import Fusion

        if self._choice is None:
            return None
        path, checkpoint = Path(self._choice.file), self._recipe.checkpoint
        model = LanguageModel.load(path)
        if model.vocabulary != hash_vocabulary(pieces) or model.classes != len(pieces):
            raise OidoError(
                f"{checkpoint.name} has another vocabulary than the language model {path.name}.",
                "Build without one (`--profile int8`). Or run `oido train lm TEXT --model "
                f"{checkpoint}`, and name its output under `language_model:` in a profile.",
            )
        return model, Fusion(**self._choice.model_dump(exclude={"file"}))

    def words(self, pieces: Sequence[str]) -> bytes:
        from oidocli.words.lists import compile_words
        from oidocli.words.spelling import Speller

        return compile_words(self._words, Speller(pieces, self._recipe.profile.model.language))


def _hash(path: Path) -> str:
    try:
        return file_hash(path)
    except OSError as error:
        raise OidoError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
