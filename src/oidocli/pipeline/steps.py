"""The three steps. Whatever is slow to import is imported only when a step really runs."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from oidocli import console, history
from oidocli.board.esp_idf import EspIdfMissingError
from oidocli.board.firmware import build_firmware
from oidocli.live.settings import BoardSettings
from oidocli.native.engine import lib
from oidocli.paths import PACKAGE
from oidocli.pipeline import cache
from oidocli.pipeline.additions import Additions
from oidocli.pipeline.folder import (
    FIRMWARE,
    MANIFEST,
    MERGED,
    MODEL,
    PARTITIONS,
    SETTINGS,
    WORDS,
    Build,
    Manifest,
    check_replaceable,
    destination,
    replacing,
)
from oidocli.pipeline.notice import write_notice
from oidocli.pipeline.recipe import Recipe
from oidocli.pipeline.terms import require_acceptance

if TYPE_CHECKING:
    from oidocli.audio import Samples
    from oidocli.model.conformer import Conformer

# What each step's output depends on, besides its inputs. Packing runs the engine.
_QUANTIZE_CODE = [
    "audio/*.py",
    "image/**/*.py",
    "model/**/*.py",
    "quantize/**/*.py",
    "speech/**/*.flac",
    "speech/**/*.opus",
    "speech/*.py",
]
_ENGINE_CONSTANTS = {
    name: getattr(lib, name) for name in dir(lib) if isinstance(getattr(lib, name), int)
}
_QUANTIZE_LIBRARIES = ["av", "numpy", "onnxruntime"]
_PACK_CODE = ["engine.py", "native/engine.*", "pipeline/*.py", "language/*.py", "words/*.py"]

_INTEGER_MODEL = "integer-model"


def quantize(recipe: Recipe) -> None:
    """Leaves the integer model in the cache, for `pack`."""
    with _ModelSteps(recipe).quantized():
        recipe.remember()


def build(recipe: Recipe, *, firmware: bool) -> Build:
    """Quantizes and packs into ./build/NAME, with the firmware if there is an ESP-IDF."""
    folder = destination(recipe.profile.name)
    check_replaceable(folder)
    settings = BoardSettings(recipe.live.over(recipe.profile.live))
    with _ModelSteps(recipe).packed() as packed, replacing(folder) as draft:
        _write_settings(settings, packed, draft)
        if firmware:
            try:
                build_firmware(draft / FIRMWARE)
            except EspIdfMissingError as error:
                console.note(str(error))
        _copy_model(packed, draft)
    recipe.remember()
    return _finished(folder)


@contextmanager
def build_in_cache(recipe: Recipe) -> Iterator[Build]:
    """A model for this computer, which leaves no folder and is not remembered as the last build."""
    with _ModelSteps(recipe).packed() as packed:
        yield Build.at(packed)


def add_firmware(existing: Build, *, merged: bool = False) -> Build:
    existing.read_image()  # a damaged one must not pass for a new build
    with replacing(existing.folder) as draft:
        build_firmware(draft / FIRMWARE)
        _copy_model(existing.folder, draft)
        if merged:
            from oidocli.board.flash import merge

            merge(draft, draft / MERGED, existing.manifest.application_bytes)
    return _finished(existing.folder)


def _write_settings(settings: BoardSettings, packed: Path, draft: Path) -> None:
    from oidocli.words.lists import command_lines

    *_, offset, size, _flags = (packed / PARTITIONS).read_text("utf-8").split(",")
    settings.check_fit(int(offset, 16) + int(size, 16))  # where the last partition ends
    (draft / SETTINGS).write_bytes(settings.encode(command_lines(Build.at(packed).read_words())))


def _copy_model(source: Path, draft: Path) -> None:
    for name in (MODEL, PARTITIONS, MANIFEST):
        shutil.copyfile(source / name, draft / name)
    for name in (WORDS, SETTINGS):
        if (source / name).is_file():
            shutil.copyfile(source / name, draft / name)
    write_notice(draft, Manifest.read(draft))


def _finished(folder: Path) -> Build:
    done = Build.at(folder)
    history.remember("builds", done.manifest.profile, str(folder))
    return done


class _ModelSteps:
    def __init__(self, recipe: Recipe) -> None:
        require_acceptance(recipe.source, accepted=recipe.accept_terms)
        self._recipe = recipe
        self._settings = recipe.profile.quantize.model_dump()
        self._additions = Additions(recipe)
        self._own_clips: list[Samples] = []
        self._calibration = "bundled"
        if recipe.calibrate:
            from oidocli.pipeline.calibration import read_clips

            with console.progress("Reading the calibration speech"):
                self._own_clips = read_clips(recipe.calibrate)
            hashes = [hashlib.sha256(clip.tobytes()).hexdigest() for clip in self._own_clips]
            self._calibration = cache.key(hashes)
        self._quantize_key = cache.key(
            recipe.origin.sha256,
            repr(self._additions.enhancer_origin),
            self._settings,
            self._calibration,
            [recipe.source.language, recipe.profile.model.language],
            cache.tree_hash(PACKAGE, _QUANTIZE_CODE),
            _ENGINE_CONSTANTS,
            [version(library) for library in _QUANTIZE_LIBRARIES],
        )

    def quantized(self) -> AbstractContextManager[Path]:
        return cache.cached("quantize", self._quantize_key, self._quantize)

    def packed(self) -> AbstractContextManager[Path]:
        key = cache.key(
            self._quantize_key,
            self._additions.key(),
            self._recipe.profile.name,
            self._recipe.profile.fingerprint,
            repr(self._recipe.origin),
            cache.tree_hash(PACKAGE, _PACK_CODE),
            version("oido"),
        )
        return cache.cached("pack", key, self._pack)

    @cached_property
    def _model(self) -> "Conformer":
        from oidocli.model.checkpoint import load_checkpoint

        return self._additions.with_enhancer(load_checkpoint(self._recipe.checkpoint))

    @property
    def _language(self) -> str | None:
        return self._recipe.language(self._model.pieces)

    def _quantize(self, output: Path) -> None:
        from threadpoolctl import threadpool_limits

        from oidocli.pipeline.fit import check_weights_fit
        from oidocli.quantize import Settings, quantize
        from oidocli.speech import LANGUAGES, calibration_clips

        if not self._own_clips and self._language not in (None, *LANGUAGES):
            console.note(
                f"No speech is bundled for the language `{self._language}`, so this calibrates on "
                "English. Your own suits it better: --calibrate DIR."
            )
        # One thread: sums then do not depend on the number of cores, and on a busy computer
        # BLAS's spinning workers would make these many small products several times slower.
        with console.progress("Quantizing"), threadpool_limits(1, "blas"):
            check_weights_fit(self._model, self._settings["weight_bits"], self._recipe.origin.file)
            clips = self._own_clips or calibration_clips(self._language)
            quantize(self._model, clips, Settings(**self._settings)).save(output / _INTEGER_MODEL)

    def _pack(self, output: Path) -> None:
        from threadpoolctl import threadpool_limits

        from oidocli.engine import Engine
        from oidocli.image import pack, partitions
        from oidocli.pipeline.language_check import note_if_misheard
        from oidocli.quantize import IntegerModel
        from oidocli.quantize.drift import check_drift
        from oidocli.quantize.language import add_language_model
        from oidocli.speech import check_clip, known_answer_clip

        name, origin = self._recipe.profile.name, self._recipe.origin
        # Before the slow step: these are where a user's own files can be at fault.
        language = self._additions.language_model(self._model)
        if words := self._additions.words(self._model):
            (output / WORDS).write_bytes(words)
        with self.quantized() as quantized:
            integers = IntegerModel.load(quantized / _INTEGER_MODEL)
        with console.progress("Packing and checking"):
            if language:
                with threadpool_limits(1, "blas"):
                    integers = add_language_model(integers, *language)
            licence = ", ".join(filter(None, [origin.licence or "not stated", origin.credit]))
            known_answer = known_answer_clip(self._language)
            image = pack(integers, profile=name, licence=licence, known_answer=known_answer)
            size = partitions.words_offset(len(image)) + len(words)
            app_bytes = self._recipe.profile.application_kib * 1024
            table = partitions.layout(size, partitions.least_flash(size, app_bytes), app_bytes)
            image_id = Engine(image).describe().image_id  # refuses what a board's RAM cannot hold
            drift = check_drift(self._model, image, check_clip(self._language))
            if stated := self._recipe.source.language:
                note_if_misheard(image, stated)

        (output / MODEL).write_bytes(image)
        (output / PARTITIONS).write_bytes(partitions.to_csv(table).encode())
        Manifest(
            oido_version=version("oido"),
            profile=name,
            profile_fingerprint=self._recipe.profile.fingerprint,
            settings=self._settings,
            checkpoint=origin,
            calibration=self._calibration,
            drift=round(drift, 4),
            model_bytes=len(image),
            model_sha256=hashlib.sha256(image).hexdigest(),
            image_id=image_id,
            application_bytes=app_bytes,
            language=self._language,
            language_model=self._additions.language_origin,
            enhancer=self._additions.enhancer_origin,
            word_settings=self._additions.word_settings,
        ).write(output)
