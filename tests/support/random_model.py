"""Seeded random float models of any dimensions."""

import itertools
import string
from dataclasses import replace

import numpy as np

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


def random_conformer(
    seed=0, *, width=48, heads=2, layers=2, hidden=96, taps=9, mels=32, channels=16, pieces=40
) -> Conformer:
    """Weights are scaled so that activations stay near 1 and the best class varies by frame."""
    rng = np.random.default_rng(seed)

    def normal(scale, *shape):
        return rng.normal(0, scale, shape).astype(np.float32)

    def linear(outputs, inputs, gain=1.0):
        return Linear(normal(gain / np.sqrt(inputs), outputs, inputs), normal(0.1, outputs))

    def norm():
        return Norm(1 + normal(0.2, width), normal(0.1, width))

    def feed_forward():
        return FeedForward(norm(), linear(hidden, width), linear(width, hidden))

    def block():
        attention = Attention(
            norm(),
            *(linear(width, width) for _ in range(4)),
            position=linear(width, width).weight,
            content_bias=normal(0.5, heads, width // heads),
            position_bias=normal(0.5, heads, width // heads),
        )
        convolution = Convolution(
            norm(), linear(2 * width, width), linear(width, taps), linear(width, width)
        )
        return Block(feed_forward(), attention, convolution, feed_forward(), norm())

    return Conformer(
        features=Features(np.hanning(400).astype(np.float32), _mel_filters(mels), 0.97, 2**-24),
        subsampling=Subsampling(
            linear(channels, 9),
            linear(channels, 9 * channels, gain=2),
            linear(width, mels // 4 * channels, gain=2),
        ),
        blocks=tuple(block() for _ in range(layers)),
        head=linear(pieces + 1, width, gain=3),
        pieces=_pieces(pieces),
    )


def with_enhancer(model, *, width=32, layers=2, hidden=48, taps=7) -> Conformer:
    """Its parts are those of another random model."""
    row = 4 * len(model.features.filters)
    parts = random_conformer(
        9, width=width, layers=layers, hidden=hidden, taps=taps, pieces=2 * row
    )
    blocks = tuple(EnhancerBlock(b.convolution, b.first_feed_forward) for b in parts.blocks)
    gates, addends = (
        Linear(parts.head.weight[half] / 3, parts.head.bias[half])
        for half in (slice(row), slice(row, 2 * row))
    )
    first = Linear(
        gates.weight.T * np.float32(np.sqrt(width / row)), parts.head.bias[:1].repeat(width)
    )
    enhancer = Enhancer(model.features.filters, first, blocks, parts.blocks[0].norm, gates, addends)
    return replace(model, enhancer=enhancer)


def random_transducer(pieces, *, width, joint) -> Transducer:
    rng = np.random.default_rng(0)

    def linear(outputs, inputs):
        weight = rng.normal(0, 2 / np.sqrt(inputs), (outputs, inputs)).astype(np.float32)
        return Linear(weight, np.zeros(outputs, np.float32))

    lstm = linear(4 * width, width), linear(4 * width, width)
    embedding = linear(pieces, width).weight
    return Transducer(embedding, *lstm, linear(joint, width), linear(pieces + 1, joint), 2)


def _mel_filters(mels):
    """Triangles of equal area, evenly spaced on the mel scale."""
    edges = 700 * np.expm1(np.linspace(0, np.log1p(8000 / 700), mels + 2))
    bins = np.linspace(0, 8000, 257)
    corners = (edges[band : band + 3] for band in range(mels))
    return np.array([np.interp(bins, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)


def _pieces(count):
    """The unknown piece, then " a", "a", " b", "b" and so on."""
    spellings = (
        mark + "".join(letters)
        for length in itertools.count(1)
        for letters in itertools.product(string.ascii_lowercase, repeat=length)
        for mark in (" ", "")
    )
    return ("", *itertools.islice(spellings, count - 1))
