"""Audio files of any common format, as 16 kHz mono int16 samples."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from oidocli.audio.conversion import SAMPLE_RATE, Samples, convert
from oidocli.audio.decoding import STANDARD_INPUT, decode_file
from oidocli.audio.headers import damaged
from oidocli.errors import unreadable

__all__ = ["SAMPLE_RATE", "STANDARD_INPUT", "Samples", "read_audio", "stream_audio"]


def read_audio(path: Path | str) -> Samples:
    """The whole of a file, or of standard input for `-`."""
    return np.concatenate([np.empty(0, np.int16), *stream_audio(path)])


def stream_audio(path: Path | str) -> Iterator[Samples]:
    """The same samples in blocks of at most 0.1 s, in constant memory."""
    name = "Standard input" if str(path) == STANDARD_INPUT else str(path)
    try:
        yield from convert(decode_file(path, name), name)
    except av.FFmpegError as error:
        raise damaged(name) from error
    except OSError as error:
        raise unreadable(name, error, "Give the path of an audio file.") from error
