"""Audio files of any common format, as 16 kHz mono int16 samples."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from oidocli.errors import OidoError, unreadable

Samples = NDArray[np.int16]
Packet: TypeAlias = "av.Packet[Any]"

SAMPLE_RATE = 16_000
STANDARD_INPUT = "-"

_BLOCK_SAMPLES = SAMPLE_RATE // 10
_PACKETS_A_SECOND = 50  # from a pipe
_PHASE_MEMORY = 0.9  # of a block's evidence, a block later

_RATES = range(1_000, 768_001)
_MAX_PEAK = 64.0  # float files pass full scale a little; far above it they hold unscaled integers

_UNKNOWN_SIZE = 0x7F00_0000  # a writer to a pipe states about 2 or 4 GiB
_SIZE_SLACK = 64  # some writers count the header as samples
_MAX_CHUNKS = 1_000
_MAX_HEADER_BYTES = 1 << 20
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255
_LENGTH_SLACK_SECONDS = 0.25  # a stated length may include the encoder's padding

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
    """The same samples in blocks of at most 0.1 s, in constant memory."""
    name = "Standard input" if str(path) == STANDARD_INPUT else str(path)
    try:
        yield from _to_mono(_resample(_frames(path, name)), name)
    except av.FFmpegError as error:
        raise _damaged(name) from error
    except OSError as error:
        raise unreadable(name, error, "Give the path of an audio file.") from error


def _frames(path: Path | str, name: str) -> Iterator[av.AudioFrame]:
    """WAV from a pipe is decoded as it arrives. Any other pipe is copied to a temporary file first,
    since M4A keeps its index at the end."""
    with ExitStack() as stack:
        from_input = str(path) == STANDARD_INPUT
        # Not sys.stdin's own buffer: Python cannot exit while another thread waits in that.
        source = sys.stdin.fileno() if from_input else path
        file: IO[bytes] = stack.enter_context(open(source, "rb", closefd=not from_input))
        if from_input or not file.seekable():
            header, size = _read_wav_header(file)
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
        _check_container(file, name)
        container = stack.enter_context(_open_container(file, name))
        yield from _decode(container, container.demux(_sound_track(container, name)), name)


def _read_wav_header(pipe: IO[bytes]) -> tuple[bytes, int | None]:
    """Returns what it read and, if that is all of a WAV header, the samples' stated size."""
    header = bytearray(pipe.read(12))
    while header[:4] + header[8:12] == b"RIFFWAVE" and (chunk := pipe.read(8)):
        header += chunk
        size = int.from_bytes(chunk[4:], "little")
        if chunk[:4] == b"data" and len(chunk) == 8:
            return bytes(header), size
        if len(header) + size > _MAX_HEADER_BYTES:
            break
        header += pipe.read(size + size % 2)
    return bytes(header), None


def _arriving(pipe: IO[bytes], stream: av.AudioStream, size: int, name: str) -> Iterator[Packet]:
    """In place of FFmpeg's own WAV reader, which waits for seconds of audio to probe them."""
    frame_bytes = max(1, (stream.bit_rate or 0) // stream.sample_rate // 8)
    packet_bytes = frame_bytes * max(1, min(stream.sample_rate, _RATES[-1]) // _PACKETS_A_SECOND)
    is_sized = 0 < size < _UNKNOWN_SIZE
    while data := pipe.read(min(packet_bytes, size) if is_sized else packet_bytes):
        size -= len(data)
        if whole := data[: len(data) - len(data) % frame_bytes]:
            yield av.Packet(whole)
    if is_sized and size > _SIZE_SLACK:
        raise _damaged(name)
    while pipe.read(packet_bytes):  # tags: their writer would fail on a closed pipe
        pass


def _check_container(file: IO[bytes], name: str) -> None:
    """FFmpeg reads a cut WAV, AIFF or Ogg file without a word, and big-endian WAV as noise."""
    magic = file.read(12)[:4]
    if not magic:
        raise OidoError(f"{name} is empty.", "Record or copy it again.")
    if magic == b"RIFX":
        raise OidoError(f"{name} is a big-endian WAV file.", "Export it as ordinary WAV or FLAC.")
    if magic in (b"RIFF", b"RF64", b"FORM"):
        stated = _seek_samples(file, "big" if magic == b"FORM" else "little")
        start = file.tell()
        if file.seek(0, os.SEEK_END) - start + _SIZE_SLACK < stated < _UNKNOWN_SIZE:
            raise _damaged(name)
    if magic == b"OggS" and not _ends_with_whole_page(file):
        raise _damaged(name)
    file.seek(0)


def _seek_samples(file: IO[bytes], order: Literal["little", "big"]) -> int:
    """Walks the chunks to the one that holds the samples, and returns its stated size."""
    long_size = None
    for _ in range(_MAX_CHUNKS):
        kind, size = file.read(4), int.from_bytes(file.read(4), order)
        if kind in (b"data", b"SSND", b""):
            return long_size or size
        end = file.tell() + size + size % 2
        if kind == b"ds64":  # RF64 keeps its sizes here
            long_size = int.from_bytes(file.read(16)[8:], order)
        file.seek(end)
    return 0


def _ends_with_whole_page(file: IO[bytes]) -> bool:
    """An Ogg page is 27 bytes that end in a count, that many lengths, then the data (RFC 3533)."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_OGG_PAGE))
    tail = file.read()
    page = tail[tail.rfind(b"OggS") :]
    return len(page) >= 27 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])


def _open_container(file: IO[bytes], name: str) -> InputContainer:
    try:
        return av.open(file, "r", container_options=_OPEN_OPTIONS, metadata_errors="replace")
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
        raise _damaged(name)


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


def _resample(frames: Iterator[av.AudioFrame]) -> Iterator[NDArray[np.float32]]:
    """Blocks of (samples, channels) at 16 kHz. Joined recordings may change format on the way."""
    for _, run in groupby(frames, lambda f: (f.sample_rate, f.format.name, f.layout.name)):
        resampler = av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=_BLOCK_SAMPLES)
        for frame in chain(run, [None]):
            for block in resampler.resample(frame):
                yield block.to_ndarray().astype(np.float32, copy=False).reshape(block.samples, -1)


def _to_mono(blocks: Iterable[NDArray[np.float32]], name: str) -> Iterator[Samples]:
    opposition = np.zeros(0)  # by channel, over about the last second
    for channels in blocks:
        if not np.abs(channels).max() <= _MAX_PEAK:
            raise OidoError(
                f"{name} holds float samples that are NaN or far outside -1 to 1.",
                "Scale them to that range, or save them as 16-bit integers.",
            )
        mono = first = channels[:, :1]
        if channels.shape[1] > 1:
            # A channel wired in opposite phase would cancel the first in a plain mean.
            now = np.square(channels - first).sum(0) / 4 - np.square(channels + first).sum(0)
            opposition = now + _PHASE_MEMORY * opposition if len(now) == len(opposition) else now
            mono = np.where(opposition > 0, -channels, channels).mean(axis=1)
        yield np.rint(mono.ravel() * 32768).clip(-32768, 32767).astype(np.int16)


def _not_audio(name: str) -> OidoError:
    return OidoError(
        f"{name} is not audio that oido can read, or is cut short.",
        "Give a complete WAV, FLAC, MP3, Ogg or M4A file.",
    )


def _damaged(name: str) -> OidoError:
    return OidoError(f"{name} is damaged or cut short.", "Copy or export it again.")
