"""The float model: what every importer yields, and what the reference and the quantizer read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Linear:
    weight: Floats  # (outputs, inputs)
    bias: Floats  # (outputs,)


@dataclass(frozen=True)
class Norm:
    """LayerNorm, with an epsilon of 1e-5."""

    gain: Floats  # (width,)
    offset: Floats  # (width,)


@dataclass(frozen=True)
class Features:
    """Log-mel of 16 kHz audio: a 512-point transform every 160 samples, normalised by utterance."""

    window: Floats  # (400,)
    filters: Floats  # (mels, 257)
    preemphasis: float
    log_guard: float  # log(power + log_guard)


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
class Conformer:
    features: Features
    subsampling: Subsampling
    blocks: tuple[Block, ...]
    head: Linear  # (len(pieces) + 1, width), blank last
    pieces: tuple[str, ...]  # a leading space starts a word; the unknown piece is empty

    @property
    def width(self) -> int:
        return int(self.head.weight.shape[1])

    @property
    def heads(self) -> int:
        return int(self.blocks[0].attention.content_bias.shape[0])
