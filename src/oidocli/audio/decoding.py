"""A file or a pipe, through FFmpeg, to frames. FFmpeg is handed the bytes, never a name."""

import io
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, TypeAlias

import av
import numpy as np
from av.container import InputContainer

from oidocli.audio.headers import (
    SIZE_SLACK,
    UNKNOWN_SIZE,
    check_container,
    damaged,
    read_wav_header,
)
from oidocli.errors import OidoError

Packet: TypeAlias = "av.Packet[Any]"

STANDARD_INPUT = "-"

_PACKETS_A_SECOND = 50  # from a pipe
_RATES = range(1_000, 768_001)
_LENGTH_SLACK_SECONDS = 0.25  # a stated length may include the encoder's padding

# Playlists (hls, concat, dash) are left out, and no protocol is allowed: a file must not make
# FFmpeg open another file or a URL.
_OPEN_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,mpegts,"
    "nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
# Searching seconds of plain samples for another codec takes longer than decoding a short clip.
_WAV_OPTIONS = {"max_probe_packets": "1"}


def estimate_seconds(path: Path | str) -> float | None:
    """A regular file's length, without decoding it; None where that is not known."""
    try:
        with Path(path).open("rb") as file, _open_container(file, "") as container:
            return container.duration / av.time_base if container.duration else None
    except (OSError, OidoError):
        return None


def decode_file(path: Path | str, name: str) -> Iterator[av.AudioFrame]:
    """WAV from a pipe is decoded as it arrives. Any other pipe is copied to a temporary file first,
    since M4A keeps its index at the end."""
    with ExitStack() as stack:
        from_input = str(path) == STANDARD_INPUT
        # Not sys.stdin's own buffer: Python cannot exit while another thread waits in that.
        source = sys.stdin.fileno() if from_input else path
        file: IO[bytes] = stack.enter_context(open(source, "rb", closefd=not from_input))
        if from_input or not file.seekable():
            header, size = read_wav_header(file)
            if size is not None:
                container = stack.enter_context(_open_container(io.BytesIO(header), name))
                stream = _sound_track(container, name)
                if stream.codec_context.name.startswith("pcm_"):
                    yield from _decode(container, _arriving(file, stream, size, name), name)
                    return
            copy = stack.enter_context(tempfile.TemporaryFile())
            copy.write(header)
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            file = copy
        check_container(file, name)
        container = stack.enter_context(_open_container(file, name))
        yield from _decode(container, container.demux(_sound_track(container, name)), name)


def _arriving(pipe: IO[bytes], stream: av.AudioStream, size: int, name: str) -> Iterator[Packet]:
    """In place of FFmpeg's own WAV reader, which waits for seconds of audio to probe them."""
    frame_bytes = max(1, (stream.bit_rate or 0) // stream.sample_rate // 8)
    packet_bytes = frame_bytes * max(1, min(stream.sample_rate, _RATES[-1]) // _PACKETS_A_SECOND)
    is_sized = 0 < size < UNKNOWN_SIZE
    while data := pipe.read(min(packet_bytes, size) if is_sized else packet_bytes):
        size -= len(data)
        if whole := data[: len(data) - len(data) % frame_bytes]:
            yield av.Packet(whole)
    if is_sized and size > SIZE_SLACK:
        raise damaged(name)
    while pipe.read(packet_bytes):  # tags: their writer would fail on a closed pipe
        pass


def _open_container(file: IO[bytes], name: str) -> InputContainer:
    options = _OPEN_OPTIONS | (_WAV_OPTIONS if file.read(4) == b"RIFF" else {})
    file.seek(0)
    try:
        return av.open(file, "r", container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        raise _not_audio(name) from error


def _sound_track(container: InputContainer, name: str) -> av.AudioStream:
    if not container.streams.audio:
        raise OidoError(f"{name} has no sound track.", "Give a file that holds audio.")
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        raise OidoError(f"{name} has a codec that oido cannot read.", "Export it as WAV or FLAC.")
    if not stream.sample_rate:  # FFmpeg went by the suffix alone
        raise _not_audio(name)
    return stream


def _decode(
    container: InputContainer, packets: Iterable[Packet], name: str
) -> Iterator[av.AudioFrame]:
    stream = container.streams.audio[0]
    padded = stream.codec_context.name == "pcm_f24le"
    seconds = 0.0
    for packet in packets:
        try:
            frames = _padded_frames(bytes(packet), stream) if padded else stream.decode(packet)
        except av.InvalidDataError:
            if container.format.name != "mp3":  # taggers leave other data between MP3 frames
                raise
            continue
        for frame in frames:
            if frame.sample_rate not in _RATES:
                raise OidoError(
                    f"{name} has a sample rate of {frame.sample_rate} Hz.",
                    f"Export it at {_RATES[0]} to {_RATES[-1]} Hz.",
                )
            seconds += frame.samples / frame.sample_rate
            yield frame
    if seconds < _stated_seconds(container, stream) - _LENGTH_SLACK_SECONDS:
        raise damaged(name)


def _padded_frames(data: bytes, stream: av.AudioStream) -> list[av.AudioFrame]:
    """24-bit samples in four bytes, which FFmpeg takes for floats.

    The WAV standard leaves the lowest byte empty; `arecord -f S24_LE` leaves the highest.
    """
    count = len(data) // (4 * stream.channels) * stream.channels
    if not count:
        return []
    words = np.frombuffer(data, "<i4", count)
    words = words << 8 if (words & 0xFF).any() else words
    frame = av.AudioFrame.from_ndarray(words[None], format="s32", layout=stream.layout.name)
    frame.sample_rate = stream.sample_rate
    return [frame]


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """The length that the header promises, or 0 where FFmpeg only estimates one."""
    kind = container.format.name.partition(",")[0]
    # Only an MP3 with a length header has a start time, which is its encoder's delay.
    stated = kind in ("flac", "mov") or (kind == "mp3" and stream.start_time)
    if stated and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return 0.0


def _not_audio(name: str) -> OidoError:
    return OidoError(
        f"{name} is not audio that oido can read, or is cut short.",
        "Give a complete WAV, FLAC, MP3, Ogg or M4A file.",
    )
