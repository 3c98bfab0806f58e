"""What `import oidocli` offers. The command imports this too, so whatever is slow waits for use."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from oidocli.transcript import Transcript

if TYPE_CHECKING:
    from oidocli.audio import Samples

File: TypeAlias = str | PathLike[str]
Audio: TypeAlias = "File | Samples | Iterable[Samples]"


def build(
    profile: File | None = None,
    *,
    model: File | None = None,
    calibrate: File | None = None,
    hotwords: File | None = None,
    commands: File | None = None,
    firmware: bool = True,
    accept_terms: bool = False,
) -> Path:
    """Does what `oido build` does, and returns the build's folder."""
    from oidocli.pipeline import steps
    from oidocli.pipeline.recipe import Recipe
    from oidocli.profile.names import DEFAULT
    from oidocli.words.settings import WordSettings

    words = WordSettings(hotwords=_path(hotwords), commands=_path(commands))
    reference = str(_path(profile) or DEFAULT)
    recipe = Recipe(reference, _path(model), _path(calibrate), words, accept_terms)
    return steps.build(recipe, firmware=firmware).folder


class Recognizer:
    """A build on this computer, or a board, chosen as `oido transcribe` chooses it.

    It works on one recording at a time; on this computer, on one for each thread.
    """

    def __init__(
        self,
        profile: File | None = None,
        *,
        board: bool = False,
        port: str | None = None,
        hotwords: File | None = None,
        commands: File | None = None,
    ) -> None:
        from oidocli.devices import open_device
        from oidocli.words.settings import WordSettings

        words = WordSettings(hotwords=_path(hotwords), commands=_path(commands))
        reference = None if profile is None else str(Path(profile))
        self._opened = ExitStack()
        self._device = self._opened.enter_context(
            open_device(reference, board, port, words, or_starter=True)
        )
        self.profile: str = self._device.profile
        self.device: str = self._device.name

    def transcribe(self, audio: Audio) -> Transcript:
        """Takes a file of any common format, or 16 kHz mono int16 samples, whole or in blocks."""
        return Transcript.join(self.stream(audio))

    def stream(self, audio: Audio) -> Iterator[Transcript]:
        """The same stretch by stretch, each as soon as it is known."""
        return self._device.results(_blocks(audio))

    def close(self) -> None:
        """Frees the board's port."""
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def _path(file: File | None) -> Path | None:
    return None if file is None else Path(file)


def _blocks(audio: Audio) -> Iterator["Samples"]:
    import numpy as np

    from oidocli.audio import stream_audio

    if isinstance(audio, str | PathLike):
        yield from stream_audio(Path(audio))
        return
    for block in [audio] if isinstance(audio, np.ndarray) else audio:
        if not isinstance(block, np.ndarray) or block.dtype != np.int16 or block.ndim != 1:
            raise TypeError("expected a path, or one-dimensional NumPy arrays of int16")
        yield block
