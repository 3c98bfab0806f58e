"""What FFmpeg does not tell: where a WAV pipe's samples start, and that a file was cut short."""

import os
from typing import IO, Literal

from oidocli.errors import OidoError

UNKNOWN_SIZE = 0x7F00_0000  # a writer to a pipe states about 2 or 4 GiB
SIZE_SLACK = 64  # some writers count the header as samples
_MAX_CHUNKS = 1_000
_MAX_HEADER_BYTES = 1 << 20
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255


def read_wav_header(pipe: IO[bytes]) -> tuple[bytes, int | None]:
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


def check_container(file: IO[bytes], name: str) -> None:
    """FFmpeg reads a cut WAV, AIFF or Ogg file without a word, and big-endian WAV as noise."""
    magic = file.read(12)[:4]
    if not magic:
        raise OidoError(f"{name} is empty.", "Record or copy it again.")
    if magic == b"RIFX":
        raise OidoError(f"{name} is a big-endian WAV file.", "Export it as ordinary WAV or FLAC.")
    if magic in (b"RIFF", b"RF64", b"FORM"):
        stated = _seek_samples(file, "big" if magic == b"FORM" else "little")
        start = file.tell()
        if file.seek(0, os.SEEK_END) - start + SIZE_SLACK < stated < UNKNOWN_SIZE:
            raise damaged(name)
    if magic == b"OggS" and not _ends_with_whole_page(file):
        raise damaged(name)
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


def damaged(name: str) -> OidoError:
    return OidoError(f"{name} is damaged or cut short.", "Copy or export it again.")
