"""Audio files of any common format, as 16 kHz mono int16 samples."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import av
import numpy as np
from numpy.typing import NDArray

from oidocli.errors import OidoError

Samples = NDArray[np.int16]

SAMPLE_RATE = 16_000
STANDARD_INPUT = "-"

_RATES = range(1_000, 768_001)
_MAX_PEAK = 64.0  # float files pass full scale a little; far above it they hold unscaled integers

# Playlists (hls, concat, dash) are left out, and no protocol is allowed: a file must not make
# FFmpeg open another file or a URL.
_OPEN_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,mpegts,"
    "nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}


def read_audio(path: Path | str) -> Samples:
    """The whole of a file, or of standard input for `-`."""
    return np.concatenate([np.empty(0, np.int16), *stream_audio(path)])


def stream_audio(path: Path | str) -> Iterator[Samples]:
    """The same samples in blocks of at most a second, in constant memory."""
    name = "Standard input" if str(path) == STANDARD_INPUT else str(path)
    try:
        with _open_seekable(path) as file:
            for channels in _decode(file, name):
                yield _to_mono(channels, name)
    except av.FFmpegError as error:
        raise _damaged(name) from error
    except OSError as error:
        raise OidoError(
            f"Cannot read {name}: {error.strerror}.", "Give the path of an audio file."
        ) from error


@contextmanager
def _open_seekable(path: Path | str) -> Iterator[IO[bytes]]:
    """A pipe is copied to a temporary file, since M4A keeps its index at the end."""
    with ExitStack() as stack:
        from_input = str(path) == STANDARD_INPUT
        file = sys.stdin.buffer if from_input else stack.enter_context(Path(path).open("rb"))
        if from_input or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy
        else:
            yield file


def _decode(file: IO[bytes], name: str) -> Iterator[NDArray[np.float32]]:
    """Blocks of (samples, channels) at 16 kHz."""
    if not file.read(1):
        raise OidoError(f"{name} is empty.", "Record or copy it again.")
    file.seek(0)
    try:
        container = av.open(file, "r", container_options=_OPEN_OPTIONS, metadata_errors="replace")
    except av.FFmpegError as error:
        raise OidoError(
            f"{name} is not audio that oido can read, or is cut short.",
            "Give a complete WAV, FLAC, MP3, Ogg or M4A file.",
        ) from error
    with container:
        if not container.streams.audio:
            raise OidoError(f"{name} has no sound track.", "Give a file that holds audio.")
        resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=SAMPLE_RATE)
        for frame in container.decode(container.streams.audio[0]):
            for block in resampler.resample(frame):
                yield block.to_ndarray().reshape(block.samples, -1)
        for block in resampler.resample(None):
            yield block.to_ndarray().reshape(block.samples, -1)


def _to_mono(channels: NDArray[np.float32], name: str) -> Samples:
    mono = channels.mean(axis=1)
    return np.clip(np.rint(mono * 32768), -32768, 32767).astype(np.int16)


def _damaged(name: str) -> OidoError:
    return OidoError(f"{name} is damaged or cut short.", "Copy or export it again.")
