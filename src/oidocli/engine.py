"""The C engine, run on this computer in the memory that a board would give it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oidocli.console import kibibytes
from oidocli.errors import OidoError
from oidocli.native.engine import ffi, lib
from oidocli.transcript import Command, Transcript

Samples = NDArray[np.int16]

SAMPLE_RATE: int = lib.OIDO_SAMPLE_RATE
INTERNAL_BYTES: int = lib.OIDO_INTERNAL_BYTES
EXTERNAL_BYTES = (8192 - 256) * 1024  # 8 MiB of PSRAM, less a margin for the application
ALIGNMENT = 16
KERNELS: list[str] = [name for name, _ in ffi.typeof("oido_kernels").fields]


@dataclass(frozen=True)
class ImageInfo:
    profile: str
    image_bytes: int
    image_id: int  # equal ids mean equal images
    window_samples: int
    internal_bytes: int
    external_bytes: int
    fallen_kernels: tuple[str, ...] = ()  # those that a chip found wrong, and runs in plain C

    @classmethod
    def from_c(cls, info: Any) -> Self:
        return cls(
            ffi.string(info.profile).decode(errors="replace"),
            info.image_bytes,
            info.image_id,
            info.window_samples,
            info.internal_bytes,
            info.external_bytes,
            tuple(name for bit, name in enumerate(KERNELS) if info.fallen_kernels >> bit & 1),
        )


def inspect_image(image: bytes) -> ImageInfo:
    """Checks an image. The memory sizes returned are the least that it can run in."""
    info = ffi.new("oido_info *")
    _check(lib.oido_inspect(ffi.from_buffer(aligned_image(image)), len(image), info))
    return ImageInfo.from_c(info)


class Engine:
    """Use one from one thread at a time. Several run in parallel: the C releases the GIL."""

    def __init__(
        self,
        image: bytes,
        internal_bytes: int = INTERNAL_BYTES,
        external_bytes: int = EXTERNAL_BYTES,
    ) -> None:
        # The engine points into all of these for as long as it lives.
        self._image = ffi.from_buffer(aligned_image(image))
        self._internal = ffi.from_buffer(aligned(internal_bytes))
        self._external = ffi.from_buffer(aligned(external_bytes))
        self._recorder = _ScoreRecorder()
        self._on_scores = ffi.callback("void(void *, const int16_t *, size_t)", self._recorder)
        self._config = ffi.new("oido_config *", {"on_scores": self._on_scores})
        self._config.internal = (self._internal, internal_bytes)
        self._config.external = (self._external, external_bytes)

        handle = ffi.new("oido_engine **")
        status = lib.oido_open(self._image, len(image), self._config, handle)
        if status == lib.OIDO_INTERNAL_RAM_SHORT:
            raise _short_of("internal RAM", inspect_image(image).internal_bytes, internal_bytes)
        if status == lib.OIDO_EXTERNAL_RAM_SHORT:
            raise _short_of("PSRAM", inspect_image(image).external_bytes, external_bytes)
        _check(status)
        self._engine = handle[0]

    def describe(self) -> ImageInfo:
        """The memory sizes returned are the most that this engine has used so far."""
        info = ffi.new("oido_info *")
        lib.oido_describe(self._engine, info)
        return ImageInfo.from_c(info)

    def use_words(self, lists: bytes) -> None:
        """Takes what `compile_words` gives, in place of any earlier lists."""
        memory = ffi.from_buffer(aligned_image(lists))
        lib.oido_use_words(self._engine, ffi.NULL, 0)
        self._words = memory
        if lib.oido_use_words(self._engine, memory, len(lists)) != lib.OIDO_OK:
            raise OidoError("The build's lists of words are damaged.", "Run `oido build` again.")

    def transcribe(self, audio: Samples | Iterable[Samples]) -> Transcript:
        """Takes 16 kHz mono audio, whole or in blocks."""
        blocks = [audio] if isinstance(audio, np.ndarray) else audio
        return Transcript.join(self.results(blocks))

    def scores(self, audio: Samples | Iterable[Samples]) -> NDArray[np.float32]:
        """Logits, (frames, classes), blank last."""
        frames: list[Samples] = []
        self._recorder.frames = frames
        try:
            self.transcribe(audio)
        finally:
            self._recorder.frames = None
        scores = np.stack(frames) if frames else np.empty((0, 0), np.int16)
        return scores.astype(np.float32) / np.float32(lib.OIDO_SCORE_UNIT)

    def self_test(self) -> Transcript:
        """Transcribes the image's own clip, and fails unless the digest is the expected one."""
        result = ffi.new("oido_result *")
        _check(lib.oido_self_test(self._engine, result))
        return _transcript(result)

    def results(self, blocks: Iterable[Samples]) -> Iterator[Transcript]:
        """A clip stretch by stretch, each as soon as the blocks so far allow."""
        lib.oido_reset(self._engine)  # an earlier clip may have ended in an exception
        for block in blocks:
            if block.dtype != np.int16 or block.ndim != 1:
                raise TypeError(f"expected mono int16 samples, not {block.dtype} {block.shape}")
            samples = ffi.from_buffer("int16_t[]", np.ascontiguousarray(block))
            taken = 0
            while taken < len(block):
                taken += lib.oido_push(self._engine, samples + taken, len(block) - taken)
                yield from self._poll()
        lib.oido_finish(self._engine)
        yield from self._poll()

    def _poll(self) -> Iterator[Transcript]:
        result = ffi.new("oido_result *")
        while lib.oido_poll(self._engine, result):
            yield _transcript(result)


class _ScoreRecorder:
    """Apart from Engine, so that no cycle of references keeps an engine's memory alive."""

    frames: list[Samples] | None = None

    def __call__(self, _user: Any, scores: Any, classes: int) -> None:
        if self.frames is not None:
            self.frames.append(np.frombuffer(ffi.buffer(scores, 2 * classes), np.int16).copy())


def _transcript(result: Any) -> Transcript:
    words = (result.words[index] for index in range(result.word_count))
    command = None
    if heard := result.command:
        command = Command.from_c(ffi.string(heard.text) if heard.text else b"", heard.score)
    text, partial = ffi.string(result.text), ffi.string(result.partial)
    return Transcript.from_c(text, words, result.digest, command, partial)


def aligned(size: int) -> NDArray[np.uint8]:
    memory = np.zeros(size + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:size]


def aligned_image(image: bytes) -> NDArray[np.uint8]:
    """The bytes themselves where they are aligned, so that engines share one image."""
    view = np.frombuffer(image, np.uint8)
    if view.ctypes.data % ALIGNMENT == 0:
        return view
    copy = aligned(len(image))
    copy[:] = view
    return copy


def _check(status: int) -> None:
    if status != lib.OIDO_OK:
        reason = ffi.string(lib.oido_status_text(status)).decode()
        raise OidoError(f"The model image cannot be used: {reason}.", "Run `oido build` again.")


def _short_of(memory: str, needed: int, given: int) -> OidoError:
    return OidoError(
        f"The model needs {kibibytes(needed)} of {memory} and has {kibibytes(given)}.",
        "Build a smaller model.",
    )
