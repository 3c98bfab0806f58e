"""Imports a `.tnm` file: a Conformer-CTC model whose matrices are already 8- or 4-bit integers."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oidocli.model.conformer import (
    Attention,
    Block,
    Conformer,
    Convolution,
    Features,
    FeedForward,
    Linear,
    Norm,
    Streaming,
    Subsampling,
)
from oidocli.model.packed_file import PackedFile
from oidocli.model.refusal import check_pieces, damaged, unsupported
from oidocli.model.torch_layout import arrange_subsampling

MAGIC = b"TNM1"

# The file does not state these. They are NeMo's, as is the projection's scaling by sqrt(width).
_WINDOW, _BINS, _MELS = 400, 257, 80
_PREEMPHASIS, _LOG_GUARD = 0.97, 2**-24

_FIXED_STATISTICS, _STREAMING = 1, 2  # flags


class _Header(NamedTuple):
    version: int
    width: int
    heads: int
    hidden: int
    taps: int
    layers: int
    channels: int
    pieces: int
    bits: int
    transducer: int
    flags: int
    chunk: int
    left_context: int
    stack: int
    reserved: int


def read_tnm(path: Path) -> Conformer:
    file = PackedFile(path, MAGIC)
    header = _Header(*file.header(len(_Header._fields)))
    _check(header)
    window = file.floats(_WINDOW, "the window")
    filters = file.floats(_BINS * _MELS, "the mel filters").reshape(_BINS, _MELS).T.copy()
    features = Features(window, filters, _PREEMPHASIS, _LOG_GUARD)
    subsampling = _subsampling(file, header)
    blocks = tuple(_block(file, header, f"layer {index}") for index in range(header.layers))
    head = file.matrix(header.pieces + 1, header.width, "the CTC head")
    pieces = _pieces(file, header.pieces)
    if header.flags & _FIXED_STATISTICS:
        mean, deviation = (file.floats(_MELS, "the feature statistics") for _ in range(2))
        if (deviation <= 0).any():
            raise damaged("a mel band's standard deviation is not above 0")
        features = replace(features, fixed_mean=mean, fixed_deviation=deviation)
    file.finish()
    streaming = Streaming(header.chunk, header.left_context) if header.flags & _STREAMING else None
    return Conformer(features, subsampling, blocks, head, pieces, streaming)


def _check(header: _Header) -> None:
    if header.version != 1:
        raise unsupported(f"is of .tnm version {header.version}, where oido needs 1")
    if header.transducer:
        raise unsupported("is a transducer, which oido reads only from .nemo files")
    if header.stack > 1:  # 0 is a field that was not set
        raise unsupported(
            f"has stack = {header.stack} (frames longer than 40 ms), where oido needs 1"
        )
    if header.bits not in (4, 8):
        raise unsupported(f"has {header.bits}-bit weights, where oido needs 8 or 4")
    if header.flags & ~(_FIXED_STATISTICS | _STREAMING):
        raise unsupported(f"has flags that oido does not know ({header.flags:#x})")
    sizes = ["width", "heads", "hidden", "taps", "layers", "channels", "pieces"]
    for name in sizes + ["chunk"] * bool(header.flags & _STREAMING):
        if getattr(header, name) == 0:
            raise damaged(f"its header gives 0 for {name}")
    if header.width % header.heads or header.width % 2:
        raise damaged(f"its width, {header.width}, is odd or not a multiple of its heads")
    if header.taps % 2 == 0:
        raise unsupported(f"has an even convolution kernel ({header.taps})")


def _filters(file: PackedFile, channels: int, taps: int, what: str) -> Linear:
    weight = file.floats(channels * taps, what).reshape(channels, taps)
    return Linear(weight, file.floats(channels, what))


def _subsampling(file: PackedFile, header: _Header) -> Subsampling:
    channels, what = header.channels, "the front end"
    first = _filters(file, channels, 9, what)
    second = file.matrix(channels, 9 * channels, what)
    projection = file.matrix(header.width, _MELS // 4 * channels, what)
    return arrange_subsampling(first, second, projection, x_scaling=True)


def _block(file: PackedFile, header: _Header, what: str) -> Block:
    """Python evaluates arguments in order, which here is the file's."""
    width = header.width

    def matrix(rows: int, columns: int) -> Linear:
        return file.matrix(rows, columns, what, header.bits)

    def norm() -> Norm:
        return Norm(file.floats(width, what), file.floats(width, what))

    def feed_forward() -> FeedForward:
        return FeedForward(norm(), matrix(header.hidden, width), matrix(width, header.hidden))

    def attention() -> Attention:
        before, joined = norm(), matrix(3 * width, width)
        query, key, value = map(Linear, np.split(joined.weight, 3), np.split(joined.bias, 3))
        output = matrix(width, width)
        position = file.matrix(width, width, what).weight  # always 8 bits; its bias is unused
        u, v = (file.floats(width, what).reshape(header.heads, -1) for _ in range(2))
        return Attention(before, query, key, value, output, position, u, v)

    def convolution() -> Convolution:
        before, expand = norm(), matrix(2 * width, width)
        depthwise = _filters(file, width, header.taps, what)
        return Convolution(before, expand, depthwise, matrix(width, width))

    return Block(feed_forward(), attention(), convolution(), feed_forward(), norm())


def _pieces(file: PackedFile, count: int) -> tuple[str, ...]:
    what = "the vocabulary"
    file.align()
    try:
        pieces = tuple(file.take(file.take(1, what)[0], what).decode() for _ in range(count))
    except UnicodeDecodeError as error:
        raise damaged("its vocabulary is not UTF-8") from error
    return check_pieces(pieces)
