"""What can turn audio into text: the engine on this computer, a board, or the float model."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from oidocli.engine import Engine, Samples, inspect_image
from oidocli.errors import OidoError
from oidocli.pipeline.folder import Build
from oidocli.pipeline.starter import build_or_starter
from oidocli.transcript import Transcript
from oidocli.words.settings import WordSettings

if TYPE_CHECKING:
    from oidocli.board.client import Board
    from oidocli.model.reference import Reference

HOST = "host"
FLOAT = "host (ONNX Runtime)"


@dataclass(frozen=True)
class Device:
    profile: str
    name: str
    parallel_clips: int  # how many threads may read `results` at once
    results: Callable[[Iterable[Samples]], Iterator[Transcript]]

    def text(self, samples: Samples) -> str:
        return Transcript.join(self.results([samples])).text


@dataclass(frozen=True)
class FloatDevice:
    profile: str
    name: str
    parallel_clips: int
    text: Callable[[Samples], str]


@contextmanager
def open_device(
    profile: str | None,
    board: bool,
    port: str | None,
    words: WordSettings | None = None,
    *,
    or_starter: bool = False,
) -> Iterator[Device]:
    """What `--profile`, `--board` and `--port` ask for. `words` replace the build's own lists."""
    words = None if words == WordSettings() else words
    if board or port:
        with open_board(profile, port) as attached:
            if words:  # the build knows the model's letters
                build = Build.find(profile or attached.image.profile)
                attached.require(inspect_image(build.read_image()))
                attached.use_words(_compile(build, words))
            yield Device(attached.image.profile, attached.device, 1, attached.results)
    else:
        with build_or_starter(profile) if or_starter else nullcontext(Build.find(profile)) as build:
            host = _host(build, build.read_words() + (_compile(build, words) if words else b""))
        yield host


@contextmanager
def open_board(profile: str | None, port: str | None) -> Iterator["Board"]:
    """A board needs no build here, unless it must be shown to hold a profile's."""
    from oidocli.board.client import connect

    wanted = inspect_image(Build.find(profile).read_image()) if profile else None
    with connect(port) as board:
        if wanted:
            board.require(wanted)
        yield board


@contextmanager
def open_float(profile: str | None) -> Iterator[FloatDevice]:
    """The checkpoint that a profile was last built from, unquantized. It needs no build."""
    from oidocli.pipeline.recipe import Recipe

    recipe = Recipe.latest(profile)
    transcribe = _reference(recipe.checkpoint).transcribe
    yield FloatDevice(recipe.profile.name, FLOAT, cores(), transcribe)


def reference_of(build: Build) -> "Reference":
    """The float model of the very checkpoint that a build was made from, on one thread."""
    from oidocli.pipeline.recipe import Recipe

    recipe = Recipe.latest(build.manifest.profile)
    if recipe.origin.sha256 != build.manifest.checkpoint.sha256:
        raise OidoError(
            f"{recipe.checkpoint} is not the checkpoint that {build.folder} was made from.",
            "Run `oido build` again.",
        )
    return _reference(recipe.checkpoint)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _compile(build: Build, words: WordSettings) -> bytes:
    from oidocli.image.reader import is_transducer, read_pieces
    from oidocli.words.lists import compile_words
    from oidocli.words.spelling import Speller

    words.check_used()
    image = build.read_image()
    if is_transducer(image):
        words.refuse_for_transducer()
    speller = Speller(read_pieces(image), build.manifest.language)
    return compile_words(words.over(WordSettings(**build.manifest.word_settings)), speller)


def _host(build: Build, words: bytes) -> Device:
    image = build.read_image()
    own = threading.local()

    def results(blocks: Iterable[Samples]) -> Iterator[Transcript]:
        if not hasattr(own, "engine"):
            own.engine = Engine(image)
            own.engine.use_words(words)
        engine: Engine = own.engine
        yield from engine.results(blocks)

    return Device(build.manifest.profile, HOST, cores(), results)


def _reference(checkpoint: Path) -> "Reference":
    from oidocli.model.checkpoint import load_checkpoint
    from oidocli.model.reference import Reference

    return Reference(load_checkpoint(checkpoint), threads=1)
