"""The float model: what every importer yields, and what the reference and the quantizer read."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Linear:
    weight: Floats  # (outputs, inputs)
    bias: Floats  # (outputs,)


@dataclass(frozen=True)
class FourBit(Linear):
    """A layer that training rounded as the engine holds it, so that a 4-bit build loses nothing."""

    weight: Floats = field(init=False)  # the product of the next three
    levels: NDArray[np.int8]  # (outputs, inputs), each one of the engine's sixteen
    steps: Floats  # (outputs, parts): one for each `span` columns
    columns: Floats  # (inputs,)
    span: int

    def __post_init__(self) -> None:
        steps = self.steps[:, np.arange(len(self.columns)) // self.span]
        object.__setattr__(self, "weight", self.levels * steps * self.columns)


@dataclass(frozen=True)
class Norm:
    """LayerNorm, with an epsilon of 1e-5."""

    gain: Floats  # (width,)
    offset: Floats  # (width,)


@dataclass(frozen=True)
class Features:
    """Log-mel of 16 kHz audio: a 512-point transform every 160 samples.

    Each band is normalised by the utterance's own mean and deviation, or else by fixed ones.
    """

    window: Floats  # (400,)
    filters: Floats  # (mels, 257)
    preemphasis: float
    log_guard: float  # log(power + log_guard)
    fixed_mean: Floats | None = None  # (mels,), of the natural logarithm
    fixed_deviation: Floats | None = None  # (mels,); both or neither


@dataclass(frozen=True)
class Subsampling:
    """Two 3x3 convolutions of stride 2, each with a ReLU, then a projection."""

    first: Linear  # (channels, 9), columns ordered (time, frequency)
    second: Linear  # (channels, 9 * channels), columns ordered (time, frequency, channel)
    projection: Linear  # (width, mels / 4 * channels), (frequency, channel); x-scaling folded in


@dataclass(frozen=True)
class FeedForward:
    """Adds half of its output to the residual stream; the half is not folded into `down`."""

    norm: Norm
    up: Linear  # (hidden, width)
    down: Linear  # (width, hidden)


@dataclass(frozen=True)
class Attention:
    norm: Norm
    query: Linear  # (width, width), and so are the next three
    key: Linear
    value: Linear
    output: Linear
    position: Floats  # (width, width), applied to the sinusoids of query minus key
    content_bias: Floats  # (heads, width / heads): u
    position_bias: Floats  # (heads, width / heads): v


@dataclass(frozen=True)
class Convolution:
    norm: Norm
    expand: Linear  # (2 * width, width): values, then their gates
    depthwise: Linear  # (width, taps), BatchNorm folded in
    project: Linear  # (width, width)


@dataclass(frozen=True)
class Block:
    first_feed_forward: FeedForward
    attention: Attention
    convolution: Convolution
    second_feed_forward: FeedForward
    norm: Norm


@dataclass(frozen=True)
class Streaming:
    """How a checkpoint was trained to stream, in frames of 40 ms. It also runs with full context.

    A frame attends to its own chunk and to the ceil(left_context / chunk) chunks before it, and the
    depthwise convolution sees zeros after the chunk's end: there is no look-ahead.
    """

    chunk: int
    left_context: int


@dataclass(frozen=True)
class Transducer:
    """scores = output(ReLU(head(frame) + prediction(LSTM(the pieces so far))))

    The LSTM opens with one step on zeros. Its gates are ordered input, forget, cell, output.
    """

    embedding: Floats  # (pieces, width)
    input: Linear  # (4 * width, width)
    recurrent: Linear  # (4 * width, width)
    prediction: Linear  # (joint, width)
    output: Linear  # (pieces + 1, joint), blank last
    max_symbols: int  # pieces a frame


@dataclass(frozen=True)
class EnhancerBlock:
    convolution: Convolution
    feed_forward: FeedForward


@dataclass(frozen=True)
class Enhancer:
    """Estimates what an utterance's normalised features would be without noise and echo.

    A row is four frames side by side, and its estimate is 2 * sigmoid(gates) * row + addends.
    The encoder hears the row plus its estimate, normalised again: the estimate alone is blurred
    where it is unsure, and is recognised worse than the sum.
    """

    filters: Floats  # (mels, 257): the bands that it was trained on
    input: Linear  # (width, 4 * mels)
    blocks: tuple[EnhancerBlock, ...]
    norm: Norm
    gates: Linear  # (4 * mels, width), and so is the next
    addends: Linear


@dataclass(frozen=True)
class Conformer:
    features: Features
    subsampling: Subsampling
    blocks: tuple[Block, ...]
    head: Linear  # (len(pieces) + 1, width), blank last; for a transducer, (joint, width)
    pieces: tuple[str, ...]  # a leading space starts a word; the unknown piece is empty
    streaming: Streaming | None = None
    transducer: Transducer | None = None  # None for CTC
    enhancer: Enhancer | None = None  # a build adds it; no checkpoint has one

    @property
    def width(self) -> int:
        return int(self.head.weight.shape[1])

    @property
    def heads(self) -> int:
        return int(self.blocks[0].attention.content_bias.shape[0])
