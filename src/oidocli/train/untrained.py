"""Random weights for a new model, or for the new parts of an old one."""

from dataclasses import dataclass, replace

import numpy as np

from oidocli.model.conformer import (
    Attention,
    Block,
    Conformer,
    Convolution,
    Features,
    FeedForward,
    Floats,
    Linear,
    Norm,
    Subsampling,
    Transducer,
)
from oidocli.quantize.products import centred

_MELS = 64
_CHANNELS = 32
_TAPS = 15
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
    features = Features(np.hanning(400).astype(np.float32), _mel_filters(), 0.97, 2**-24)
    return Conformer(features, subsampling, blocks, draw.classes(pieces, width), pieces)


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


def _new_block(draw: _Draw, width: int) -> Block:
    heads = next(n for n in range(1, width) if width % n == 0 and width // n <= _HEAD_SIZE)
    hidden = width // 6 * 16

    def norm() -> Norm:
        return Norm(np.ones(width, np.float32), np.zeros(width, np.float32))

    def feed_forward() -> FeedForward:
        return FeedForward(norm(), draw.linear(hidden, width), draw.linear(width, hidden, _QUIET))

    attention = Attention(
        norm(),
        query=draw.linear(width, width),
        key=draw.linear(width, width),
        value=draw.linear(width, width),
        output=draw.linear(width, width, _QUIET),
        position=np.zeros((width, width), np.float32),
        content_bias=np.zeros((heads, width // heads), np.float32),
        position_bias=np.zeros((heads, width // heads), np.float32),
    )
    # The filter starts close to passing its centre frame: wide ones blur what is to be aligned.
    depthwise = draw.linear(width, _TAPS, 2)
    depthwise.weight[:] *= 0.6 ** np.abs(np.arange(_TAPS) - _TAPS // 2) * 2
    convolution = Convolution(
        norm(), draw.linear(2 * width, width), depthwise, draw.linear(width, width, _QUIET)
    )
    return Block(feed_forward(), attention, convolution, feed_forward(), norm())


def _mel_filters() -> Floats:
    """(mels, 257): triangles of unit area, evenly spaced on the HTK mel scale from 60 Hz up."""
    low, high = np.log1p(np.array([60, 7600]) / 700)
    corners = 700 * np.expm1(np.linspace(low, high, _MELS + 2))
    bins = np.linspace(0, 8000, 257)
    triangles = np.array([np.interp(bins, corners[m : m + 3], [0, 1, 0]) for m in range(_MELS)])
    filters: Floats = (triangles * 2 / (corners[2:] - corners[:-2])[:, None]).astype(np.float32)
    return filters
