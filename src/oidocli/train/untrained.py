"""Random weights for a new model, or for the new parts of an old one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from oidocli.model.conformer import (
    Attention,
    Block,
    Conformer,
    Convolution,
    Enhancer,
    EnhancerBlock,
    Features,
    FeedForward,
    Linear,
    Norm,
    Subsampling,
    Transducer,
)
from oidocli.quantize.products import centred

_MELS = 64
_CHANNELS = 32
_TAPS, _ENHANCER_TAPS = 15, 31
_HEAD_SIZE = 48  # at most
_QUIET = 0.2  # modules start by adding little to the residual stream
_TRANSDUCER_WIDTH = 320
_MAX_SYMBOLS = 5
_LIFT = 3  # standard deviations


@dataclass(frozen=True)
class Size:
    width: int  # a multiple of 16
    blocks: int


def new_model(size: Size, pieces: tuple[str, ...]) -> Conformer:
    draw, width = _Draw(), size.width
    subsampling = Subsampling(
        draw.linear(_CHANNELS, 9),
        draw.linear(_CHANNELS, 9 * _CHANNELS, 2),
        draw.linear(width, _MELS // 4 * _CHANNELS, 2),
    )
    blocks = tuple(_new_block(draw, width) for _ in range(size.blocks))
    low, high = np.log1p(np.array([60, 7600]) / 700)  # on the HTK mel scale
    features = _features(700 * np.expm1(np.linspace(low, high, _MELS + 2)))
    return Conformer(features, subsampling, blocks, draw.classes(pieces, width), pieces)


def nemo_features() -> Features:
    """80 bands on Slaney's mel scale, which is linear up to 1 kHz and logarithmic from there."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(8) / step, 82)
    return _features(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step)))


def new_enhancer(size: Size, features: Features) -> Enhancer:
    """It starts out changing little."""
    draw, width, row = _Draw(), size.width, 4 * len(features.filters)
    blocks = tuple(
        EnhancerBlock(
            draw.convolution(width, _ENHANCER_TAPS, 0.9), draw.feed_forward(width, 2 * width)
        )
        for _ in range(size.blocks)
    )
    gates, addends = (draw.linear(row, width, _QUIET**2) for _ in range(2))
    return Enhancer(features.filters, draw.linear(width, row), blocks, _norm(width), gates, addends)


def with_vocabulary(model: Conformer, pieces: tuple[str, ...]) -> Conformer:
    """A CTC model. The blank, and pieces that the old head knew, keep their rows."""
    head = _Draw().classes(pieces, model.width)
    if model.transducer is None:
        known = {piece: row for row, piece in enumerate([*model.pieces, None])}
        head.weight[:] += model.head.weight.mean(0)
        head.bias[:] = model.head.bias.mean()
        for row, piece in enumerate([*pieces, None]):
            if piece in known:
                head.weight[row] = model.head.weight[known[piece]]
                head.bias[row] = model.head.bias[known[piece]]
    return replace(model, head=head, pieces=pieces, transducer=None)


def with_transducer(model: Conformer) -> Conformer:
    """A head of the shape of NVIDIA's small transducer, which starts out scoring as the CTC head.

    It has mainly to learn not to repeat a piece, and its embedding already says which that is.
    """
    draw, own = _Draw(), model.width
    width = max(_TRANSDUCER_WIDTH, own)
    last = model.blocks[-1].norm
    spread = np.abs(last.gain) + 1e-3
    # The joint's first units hold the encoder's outputs, lifted clear of the ReLU.
    head = draw.linear(width, own)
    head.weight[:own] = np.eye(own)
    head.weight[:] /= spread
    head.bias[:] = -head.weight @ last.offset
    head.bias[:own] += _LIFT
    output = draw.linear(len(model.pieces) + 1, width, _QUIET)
    ctc = centred(model.head)
    output.weight[:, :own] = ctc.weight * spread
    output.bias[:] = ctc.bias + ctc.weight @ (last.offset - _LIFT * spread)

    embedding = draw.linear(len(model.pieces), width, width**0.5).weight
    rows = output.weight[:-1, :own]
    embedding[:, :own] = rows / (rows.std(1, keepdims=True) + 1e-9)
    transducer = Transducer(
        embedding=embedding,
        input=draw.linear(4 * width, width),
        recurrent=draw.linear(4 * width, width),
        prediction=draw.linear(width, width, _QUIET),
        output=output,
        max_symbols=_MAX_SYMBOLS,
    )
    # The LSTM's cell takes in the last piece, and the joint subtracts it from the frame.
    transducer.input.weight[:] *= _QUIET
    transducer.recurrent.weight[:] *= _QUIET
    transducer.input.weight[2 * width : 3 * width] += np.eye(width) / 2
    transducer.input.bias[:] = np.repeat([2, -2, 0, 2], width)
    transducer.prediction.weight[:own, :own] -= np.eye(own)
    return replace(model, head=head, transducer=transducer)


class _Draw:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def linear(self, outputs: int, inputs: int, gain: float = 1) -> Linear:
        weight = self._random.standard_normal((outputs, inputs), np.float32) * gain * inputs**-0.5
        return Linear(weight, np.zeros(outputs, np.float32))

    def classes(self, pieces: tuple[str, ...], inputs: int) -> Linear:
        """Starts with the blank as likely as all the pieces together."""
        layer = self.linear(len(pieces) + 1, inputs, _QUIET)
        layer.bias[-1] = np.log(len(pieces))
        return layer

    def feed_forward(self, width: int, hidden: int) -> FeedForward:
        up, down = self.linear(hidden, width), self.linear(width, hidden, _QUIET)
        return FeedForward(_norm(width), up, down)

    def convolution(self, width: int, taps: int, fading: float) -> Convolution:
        """Each tap starts at `fading` times the one nearer the centre."""
        depthwise, fade = self.linear(width, taps, 2), np.abs(np.arange(taps) - taps // 2)
        depthwise.weight[:] *= fading**fade * 2
        expand, project = self.linear(2 * width, width), self.linear(width, width, _QUIET)
        return Convolution(_norm(width), expand, depthwise, project)


def _norm(width: int) -> Norm:
    return Norm(np.ones(width, np.float32), np.zeros(width, np.float32))


def _new_block(draw: _Draw, width: int) -> Block:
    heads = next(n for n in range(1, width) if width % n == 0 and width // n <= _HEAD_SIZE)
    attention = Attention(
        _norm(width),
        query=draw.linear(width, width),
        key=draw.linear(width, width),
        value=draw.linear(width, width),
        output=draw.linear(width, width, _QUIET),
        position=np.zeros((width, width), np.float32),
        content_bias=np.zeros((heads, width // heads), np.float32),
        position_bias=np.zeros((heads, width // heads), np.float32),
    )
    convolution = draw.convolution(width, _TAPS, 0.6)  # wider ones blur what is to be aligned
    first, second = (draw.feed_forward(width, width // 6 * 16) for _ in range(2))
    return Block(first, attention, convolution, second, _norm(width))


def _features(corners: NDArray[np.floating[Any]]) -> Features:
    """Each band is a triangle of unit area over three of these frequencies."""
    bins = np.linspace(0, 8000, 257)
    triangles = [np.interp(bins, three, [0, 1, 0]) for three in sliding_window_view(corners, 3)]
    filters = (np.array(triangles) * 2 / (corners[2:] - corners[:-2])[:, None]).astype(np.float32)
    return Features(np.hanning(400).astype(np.float32), filters, 0.97, 2**-24)
