"""What a build adds to the acoustic model: an enhancer, a language model and the user's words."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oidocli.enhancer import ENHANCER_CREDIT, ENHANCERS
from oidocli.errors import OidoError, unreadable
from oidocli.language import BUNDLED, BUNDLED_CREDIT, PUBLISHED
from oidocli.model.locate import TRAINED, find_checkpoint
from oidocli.pipeline.cache import file_hash
from oidocli.pipeline.folder import Origin
from oidocli.pipeline.recipe import Recipe

if TYPE_CHECKING:
    from oidocli.language.model import LanguageModel
    from oidocli.model.conformer import Conformer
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
        given = self._choice and sorted(self._choice.model_fields_set)  # a .tlm has defaults too
        return [repr(self.language_origin), fusion, given, lists, self.word_settings]

    @property
    def word_settings(self) -> dict[str, Any]:
        settings = asdict(self._words).items()
        return {k: v for k, v in settings if v is not None and not isinstance(v, Path)}

    @cached_property
    def enhancer_origin(self) -> Origin | None:
        if (path := self._recipe.profile.enhancer) is None:
            return None
        return _origin(path, ENHANCER_CREDIT if path in ENHANCERS.values() else None)

    def with_enhancer(self, acoustic: "Conformer") -> "Conformer":
        from oidocli.enhancer.file import check_suits, read_enhancer

        if (path := self._recipe.profile.enhancer) is None:
            return acoustic
        enhancer = read_enhancer(path)
        check_suits(enhancer, acoustic.features, self._recipe.checkpoint)
        return replace(acoustic, enhancer=enhancer)

    @cached_property
    def language_origin(self) -> Origin | None:
        if self._choice is None:
            return None
        path = self._language_file
        if self._choice.file == PUBLISHED or path == self._trained_with_model:
            return self._recipe.origin_of(path)
        return _origin(path, BUNDLED_CREDIT if path in BUNDLED.values() else None)

    @cached_property
    def _trained_with_model(self) -> Path | None:
        """`oido train` leaves NAME.npz beside NAME.oido."""
        checkpoint = self._recipe.checkpoint
        beside = checkpoint.with_suffix(".npz")
        return beside if checkpoint.suffix.lower() == TRAINED and beside.is_file() else None

    @cached_property
    def _language_file(self) -> Path:
        is_usual = self._choice and self._choice.file in (PUBLISHED, str(BUNDLED["english"]))
        if is_usual and self._trained_with_model:
            return self._trained_with_model
        if self._choice and self._choice.file != PUBLISHED:
            return Path(self._choice.file)
        checkpoint = self._recipe.checkpoint
        source, beside = self._recipe.source, checkpoint.with_suffix(".tlm")
        name = f"{Path(source.file).stem}.tlm"
        for path in (beside, beside.with_name(name)):
            if path.is_file():
                return path
        if checkpoint.suffix.lower() == TRAINED:
            raise OidoError(
                f"There is no language model at {beside.with_suffix('.npz')}.",
                f"Build without one (`--profile int8`). Or {_how_to_get_one(checkpoint)}.",
            )
        try:
            return find_checkpoint(name, source.repository)
        except OidoError as error:
            raise OidoError(
                error.problem,
                f"Put the model's .tlm file at {beside}. Or build without it, from a profile that "
                "extends this one with `language_model: null`.",
            ) from error

    def language_model(self, acoustic: "Conformer") -> "tuple[LanguageModel, Fusion] | None":
        from oidocli.language.model import LanguageModel, hash_vocabulary
        from oidocli.language.tlm import TLM_SETTINGS, read_tlm
        from oidocli.quantize.language import Fusion

        if self._choice is None:
            return None
        path, checkpoint, pieces = self._language_file, self._recipe.checkpoint, acoustic.pieces
        if acoustic.transducer:
            raise OidoError(
                f"{checkpoint.name} is a transducer, which takes no language model.",
                "Build it with `--profile transducer`, or set `language_model: null`.",
            )
        settings = self._choice.model_dump()
        if path.suffix.lower() == ".tlm":
            model, own = read_tlm(path, pieces)
            settings |= TLM_SETTINGS | own | self._choice.model_dump(exclude_unset=True)
        else:
            model = LanguageModel.load(path)
            if model.vocabulary != hash_vocabulary(pieces) or model.classes != len(pieces):
                raise OidoError(
                    f"{checkpoint.name} has another vocabulary than the language model "
                    f"{path.name}.",
                    f"Build without one (`--profile int8`). Or {_how_to_get_one(checkpoint)}.",
                )
        del settings["file"]
        return model, Fusion(**settings)

    def words(self, acoustic: "Conformer") -> bytes:
        from oidocli.words.lists import compile_words
        from oidocli.words.spelling import Speller

        if acoustic.transducer:
            self._words.refuse_for_transducer()
        pieces = acoustic.pieces
        return compile_words(self._words, Speller(pieces, self._recipe.language(pieces)))


def _how_to_get_one(checkpoint: Path) -> str:
    if checkpoint.suffix.lower() == ".tnm":  # it holds no tokenizer to train with
        return "use the .tlm file that is published with it, as `--profile spanish` does"
    if checkpoint.suffix.lower() == TRAINED:
        output = checkpoint.with_suffix(".npz")
        return f"run `oido train lm TEXT --model {checkpoint} --output {output}`"
    return (
        f"run `oido train lm TEXT --model {checkpoint}`, and name its output under "
        "`language_model:` in a profile"
    )


def _origin(path: Path, bundled_credit: str | None) -> Origin:
    licence = bundled_credit and "Apache-2.0, as part of oido"
    return Origin(path.name, _hash(path), None, bundled_credit, licence)


def _hash(path: Path) -> str:
    try:
        return file_hash(path)
    except OSError as error:
        raise unreadable(path, error) from error
